package browser

import (
	"cmp"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp/device"
	"golang.org/x/text/language"

	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

// Visitor is who the site should see. The zero value is a desktop of 1280 by 800 pixels with this machine's language
// and time zone.
type Visitor struct {
	// Device is one of [Devices]. It gives the viewport and user agent, unless they are set.
	Device    string
	Viewport  visit.Viewport
	UserAgent string
	// Language is a tag such as "de-AT", and TimeZone a name such as "Europe/Vienna".
	Language string
	TimeZone string
}

// VisitorOf returns the visitor of an earlier visit.
func VisitorOf(e visit.Environment) Visitor {
	return Visitor{Device: e.Device, Viewport: e.Viewport, UserAgent: e.UserAgent, Language: e.Language, TimeZone: e.TimeZone}
}

var devices = map[string]device.Info{
	"desktop": {Width: 1280, Height: 800, Scale: 1},
	"iphone":  device.IPhone15.Device(),
	"ipad":    device.IPadPro11.Device(),
	"android": device.Pixel5.Device(),
}

// Devices returns the names of the devices that can be emulated.
func Devices() []string { return slices.Sorted(maps.Keys(devices)) }

const (
	minSide  = 200
	maxSide  = 4096
	maxScale = 4
)

// ParseViewport reads a size such as "1920x1080" or, with a scale, "390x844@3".
func ParseViewport(text string) (visit.Viewport, error) {
	size, scale, _ := strings.Cut(strings.NewReplacer(" ", "", "×", "x", "X", "x", ",", "x").Replace(text), "@")
	width, height, _ := strings.Cut(size, "x")
	var v visit.Viewport
	var errs [3]error
	v.Width, errs[0] = strconv.Atoi(width)
	v.Height, errs[1] = strconv.Atoi(height)
	v.Scale, errs[2] = strconv.ParseFloat(cmp.Or(scale, "1"), 64)
	if cmp.Or(errs[:]...) != nil || !fits(v) {
		return visit.Viewport{}, badViewport(text)
	}
	return v, nil
}

func fits(v visit.Viewport) bool {
	return min(v.Width, v.Height) >= minSide && max(v.Width, v.Height) <= maxSide && v.Scale >= 1 && v.Scale <= maxScale
}

func badViewport(text string) error {
	return words.Error("browser.bad_viewport", words.Text("text", text), words.Count("least", minSide), words.Count("most", maxSide))
}

// complete checks the visitor and fills in what the device and the browser give.
func (v Visitor) complete(browserAgent string) (Visitor, error) {
	v.Device = strings.ToLower(v.Device)
	d, ok := devices[cmp.Or(v.Device, "desktop")]
	if !ok {
		return v, words.Error("browser.bad_device", words.Text("name", v.Device), words.Text("known", strings.Join(Devices(), ", ")))
	}
	v.Viewport = visit.Viewport{
		Width: cmp.Or(v.Viewport.Width, int(d.Width)), Height: cmp.Or(v.Viewport.Height, int(d.Height)),
		Scale: cmp.Or(v.Viewport.Scale, d.Scale), Mobile: v.Viewport.Mobile || d.Mobile,
	}
	if !fits(v.Viewport) {
		return v, badViewport(strconv.Itoa(v.Viewport.Width) + "x" + strconv.Itoa(v.Viewport.Height))
	}
	if v.Language != "" {
		tag, err := language.Parse(v.Language)
		if err != nil {
			return v, words.Error("browser.bad_language", words.Text("text", v.Language))
		}
		v.Language = tag.String()
	}
	v.UserAgent = cmp.Or(v.UserAgent, d.UserAgent, ordinaryAgent(browserAgent))
	if strings.ContainsAny(v.UserAgent, "\r\n\x00") {
		return v, words.Error("browser.bad_agent")
	}
	return v, nil
}

// ordinaryAgent is the same browser's name when it has a window. Evidence should show what ordinary visitors get.
func ordinaryAgent(agent string) string { return strings.Replace(agent, "HeadlessChrome", "Chrome", 1) }

func (b *Browser) agentOverride(v Visitor) emulation.SetUserAgentOverrideParams {
	override := emulation.SetUserAgentOverrideParams{UserAgent: v.UserAgent, AcceptLanguage: v.Language}
	if base, _, regional := strings.Cut(v.Language, "-"); regional {
		override.AcceptLanguage += "," + base
	}
	// An override drops the client hints, which sites expect of a Chromium.
	if v.UserAgent == ordinaryAgent(b.userAgent) {
		_, version, _ := strings.Cut(b.version, "/")
		major, _, _ := strings.Cut(version, ".")
		override.UserAgentMetadata = &emulation.UserAgentMetadata{
			Brands:   []*emulation.UserAgentBrandVersion{{Brand: "Chromium", Version: major}},
			Platform: cmp.Or(map[string]string{"darwin": "macOS", "windows": "Windows"}[runtime.GOOS], "Linux"),
		}
	}
	return override
}

func metrics(v visit.Viewport) emulation.SetDeviceMetricsOverrideParams {
	return emulation.SetDeviceMetricsOverrideParams{
		Width: int64(v.Width), Height: int64(v.Height), DeviceScaleFactor: v.Scale, Mobile: v.Mobile,
		ScreenWidth: int64(v.Width), ScreenHeight: int64(v.Height),
	}
}

func operatingSystem() string {
	system := runtime.GOOS + "/" + runtime.GOARCH
	release, _ := os.ReadFile("/etc/os-release")
	for line := range strings.Lines(string(release)) {
		if name, ok := strings.CutPrefix(line, "PRETTY_NAME="); ok {
			return strings.Trim(name, "\"\n") + ", " + system
		}
	}
	return system
}
