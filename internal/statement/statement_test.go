package statement

import (
	"fmt"
	"strings"
	"testing"

	"github.com/befund/befund/internal/document"
)

func TestRead(t *testing.T) {
	want := Statement{Question: "Größe?", Opinion: "I am of this\nopinion:\nyes."}
	for _, file := range []string{
		"# Question\nGröße?\n\n## Opinion\nI am of this\nopinion:\nyes.\n",
		"\ufeffMy statement\r\n\r\n1. Auftrag:\r\nGröße?\r\nGUTACHTEN\r\n=========\r\nI am of this\r\nopinion:\r\nyes.",
		"**Frage**\nGr\xf6\xdfe?\n\nOpinion\nI am of this  \nopinion:\nyes.\n\n\n",
	} {
		if got, err := Read(strings.NewReader(file)); got != want || err != nil {
			t.Errorf("%q gives %+v, %v", file, got, err)
		}
	}
	for file, want := range map[string]string{"One line.\nAnd another.\n# Opinion\nYes.": "line 2", "# Opinion\n": "no text", "PK\x03\x04\x00\x00": "not plain text"} {
		if _, err := Read(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", file, err)
		}
	}
}

func TestBlocksKeepEveryWordAndNumber(t *testing.T) {
	var got []string
	for _, b := range Blocks("### Price\n3. It is **not** 2*3*4,\nand *no* <b>more</b>.\n7. Also:\n- one\n  more\n* two\n\nEnd") {
		switch b := b.(type) {
		case document.Heading:
			got = append(got, "H:"+b.Text)
		case document.Paragraph:
			got = append(got, b.Text.String())
		case document.List:
			got = append(got, fmt.Sprint(b.Items))
		}
	}
	if s := strings.Join(got, "|"); s != "H:Price|3. It is not 2*3*4, and no <b>more</b>.|7. Also:|[one more two]|End" {
		t.Errorf("got %s", s)
	}
}
