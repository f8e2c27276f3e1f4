package manifest

import (
	"fmt"
	"strings"
	"testing"
)

const (
	master = "#EXTM3U\r\n#EXT-X-MEDIA:TYPE=AUDIO,URI=\"de.m3u8\"\r\n#EXT-X-STREAM-INF:AVERAGE-BANDWIDTH=999,BANDWIDTH=1\r\nlow.m3u8\r\n" +
		"#EXT-X-STREAM-INF:BANDWIDTH=9\r\nhigh.m3u8\r\n"
	timeline = `<MPD mediaPresentationDuration="PT1M"><BaseURL>m/</BaseURL><Period><AdaptationSet>
		<SegmentTemplate timescale="10" media="$RepresentationID$-$Time$$$"><SegmentTimeline><S t="100" d="50" r="1"/><S d="200" r="-1"/></SegmentTimeline></SegmentTemplate>
		<Representation id="a" bandwidth="1"/><Representation id="b" bandwidth="2"/></AdaptationSet>
		<AdaptationSet><Representation><BaseURL>whole.mp4</BaseURL></Representation></AdaptationSet>
		<AdaptationSet><Representation><SegmentList><Initialization sourceURL="i"/><SegmentURL media="s"/></SegmentList></Representation></AdaptationSet></Period></MPD>`
)

func TestStreams(t *testing.T) {
	for _, c := range []struct {
		read              func(string, []byte, func(string) bool) Stream
		body, asked, want string
	}{
		{HLS, master, "", "{[de.m3u8 high.m3u8] 1 false}"},
		{HLS, master, "low.m3u8", "{[de.m3u8 low.m3u8] 1 false}"},
		{HLS, "#EXTM3U\n#EXT-X-KEY:METHOD=AES-128,URI=\"k\"\n#EXTINF:4,\n1.ts\n#EXTINF:4,\nfile:///x", "", "{[k 1.ts] 0 true}"},
		{HLS, "<html>Not found</html>", "", "{[] 0 false}"},
		{DASH, timeline, "", "{[m/b-100$ m/b-150$ m/b-200$ m/b-400$ m/whole.mp4 m/i m/s] 1 false}"},
		{DASH, `<MPD type="dynamic"/>`, "", "{[] 0 true}"},
	} {
		const base = "http://a.test/"
		got := c.read(base+"list", []byte(c.body), func(url string) bool { return url == base+c.asked })
		if got := strings.ReplaceAll(fmt.Sprint(got), base, ""); got != c.want {
			t.Errorf("%.30q: %s, want %s", c.body, got, c.want)
		}
	}
}

func FuzzManifests(f *testing.F) {
	f.Add(master)
	f.Add(timeline)
	f.Add(strings.Replace(timeline, `r="1"`, `r="99999999999"`, 1))
	f.Fuzz(func(t *testing.T, body string) {
		never := func(string) bool { return false }
		if n := max(len(HLS("http://a.test/", []byte(body), never).Parts), len(DASH("http://a.test/", []byte(body), never).Parts)); n > maxParts {
			t.Errorf("%d parts", n)
		}
	})
}
