package sidebyside

import "github.com/befund/befund/internal/words"

// labels are the fixed words of the page.
type labels struct {
	Title, Notes, First, Second, LegendRemoved, LegendAdded                          string
	LegendMoved, LegendNoise, LegendUncompared, ImagesUncompared, Images, NoiseTitle string
	NoiseIntro, Visual, VisualIntro                                                  string
}

func labelsIn(lang words.Lang) labels {
	return labels{
		Title:            lang.Say("diff.title"),
		Notes:            lang.Say("diff.notes"),
		First:            lang.Say("diff.first"),
		Second:           lang.Say("diff.second"),
		LegendRemoved:    lang.Say("diff.legend_removed"),
		LegendAdded:      lang.Say("diff.legend_added"),
		LegendMoved:      lang.Say("diff.legend_moved"),
		LegendNoise:      lang.Say("diff.legend_noise"),
		LegendUncompared: lang.Say("diff.legend_uncompared"),
		ImagesUncompared: lang.Say("diff.images_uncompared"),
		Images:           lang.Say("diff.images"),
		NoiseTitle:       lang.Say("diff.noise_title"),
		NoiseIntro:       lang.Say("diff.noise_intro"),
		Visual:           lang.Say("diff.visual"),
		VisualIntro:      lang.Say("diff.visual_intro"),
	}
}
