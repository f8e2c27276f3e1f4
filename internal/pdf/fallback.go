package pdf

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/befund/befund/internal/words"
)

const maxFontSize = 100 << 20

// systemFonts lists where systems keep TrueType fonts for Chinese, Japanese and Korean.
func systemFonts() []string {
	dir, names := "/usr/share/fonts", []string{
		"truetype/droid/DroidSansFallbackFull.ttf", "google-droid-sans-fonts/DroidSansFallbackFull.ttf",
		"droid/DroidSansFallbackFull.ttf", "truetype/wqy/wqy-microhei.ttc", "truetype/wqy/wqy-zenhei.ttc",
		"opentype/ipafont-gothic/ipag.ttf", "truetype/nanum/NanumGothic.ttf",
	}
	switch runtime.GOOS {
	case "darwin":
		dir, names = "/System/Library/Fonts/Supplemental", []string{"Arial Unicode.ttf", "AppleGothic.ttf"}
	case "windows":
		dir, names = filepath.Join(os.Getenv("SystemRoot"), "Fonts"), []string{"msyh.ttc", "msgothic.ttc", "malgun.ttf"}
	}
	for i, name := range names {
		names[i] = filepath.Join(dir, filepath.FromSlash(name))
	}
	return names
}

func (s *fontSet) addFallback(path string) error {
	f, err := loadFace(fmt.Sprintf("Fallback%d", len(s.fallbacks)+1), path)
	if err != nil {
		return words.Error("pdf.font_unusable", words.Text("path", path), words.Cause(err))
	}
	s.fallbacks = append(s.fallbacks, f)
	return nil
}

func loadFace(name, path string) (*face, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFontSize))
	if err != nil {
		return nil, err
	}
	data = firstOfCollection(data)
	if err := checkFont(data); err != nil {
		return nil, err
	}
	f, err := newFace(name, data)
	if err != nil {
		return nil, words.Error("pdf.font_kind")
	}
	// Whether fpdf can embed it is best found out now, while it can still be left aside.
	p := newPainter(100, 100)
	if _, err := p.output(func() { p.pdf.AddPage(); p.use(f, 10) }); err != nil {
		return nil, words.Error("pdf.font_kind")
	}
	return f, nil
}

// The layout of a font file's directory of tables.
const (
	directoryHead = 12
	directoryRow  = 16
)

// directory returns the directory that starts at an offset, or nil.
func directory(data []byte, at int) []byte {
	end := at + directoryHead + directoryRow*number16(data, at+4)
	if at < 0 || end > len(data) {
		return nil
	}
	return data[at:end]
}

// firstOfCollection makes a font file of a collection's first font, by putting its directory in front.
func firstOfCollection(data []byte) []byte {
	if !bytes.HasPrefix(data, []byte("ttcf")) {
		return data
	}
	front := bytes.Clone(directory(data, number32(data, 12)))
	for row := directoryHead; row < len(front); row += directoryRow {
		binary.BigEndian.PutUint32(front[row+8:], uint32(number32(front, row+8)+len(front)))
	}
	return append(front, data...)
}

// checkFont refuses what fpdf cannot embed. fpdf itself would only print a line to standard output and go on.
func checkFont(data []byte) error {
	tables := map[string][]byte{}
	dir := directory(data, 0)
	for row := directoryHead; row < len(dir); row += directoryRow {
		if from, size := number32(dir, row+8), number32(dir, row+12); from >= 0 && size >= 0 && size <= len(data)-from {
			tables[string(dir[row:row+4])] = data[from : from+size]
		}
	}
	for _, tag := range []string{"glyf", "loca", "head", "hhea", "hmtx", "maxp", "name", "post"} {
		if tables[tag] == nil {
			return words.Error("pdf.font_kind")
		}
	}
	if !hasSoundNames(tables["name"]) || number16(tables["head"], 50) > 1 || number16(tables["head"], 52) != 0 || number16(tables["hhea"], 32) != 0 ||
		number16(tables["hhea"], 34) == 0 || !hasBasicMap(tables["cmap"]) {
		return words.Error("pdf.font_kind")
	}
	const restricted, noSubset, bitmapOnly = 0x2, 0x100, 0x200
	if rights := number16(tables["OS/2"], 8); rights&0xF == restricted || rights&(noSubset|bitmapOnly) != 0 {
		return words.Error("pdf.font_licence")
	}
	return nil
}

func hasSoundNames(table []byte) bool {
	const windows = 3 // whose names are UTF-16
	for i := range number16(table, 2) {
		if row := 6 + 12*i; number16(table, row) == windows && number16(table, row+8)%2 != 0 {
			return false
		}
	}
	return number16(table, 0) == 0
}

// hasBasicMap reports whether a character map has a Unicode table in format 4, the only one that fpdf reads.
func hasBasicMap(cmap []byte) bool {
	for i := range number16(cmap, 2) {
		platform, encoding := number16(cmap, 4+8*i), number16(cmap, 6+8*i)
		if (platform == 0 || platform == 3 && encoding == 1) && number16(cmap, number32(cmap, 8+8*i)) == 4 {
			return true
		}
	}
	return false
}

// number16 reads a number, or 0 beyond the end.
func number16(b []byte, at int) int {
	if at < 0 || at > len(b)-2 {
		return 0
	}
	return int(binary.BigEndian.Uint16(b[at:]))
}

func number32(b []byte, at int) int { return number16(b, at)<<16 | number16(b, at+2) }
