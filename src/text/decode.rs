//! From bytes in any common encoding to composed text with `\n` line ends.

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// How much of a file is looked at to tell its encoding, and to tell text from other data.
pub(super) const HEAD: usize = 4096;

const BYTE_ORDER_MARK: char = '\u{feff}';
/// Control-Z, with which some Windows tools end a file.
const END_OF_FILE: char = '\u{1a}';

/// Formats that people mistake for text, by their first bytes.
const SIGNATURES: [(&[u8], &str); 6] = [
    (b"PK\x03\x04", "it is a workbook, a document or a zip archive; save it as plain text or CSV"),
    (b"\xd0\xcf\x11\xe0", "it is a workbook or a document; save it as plain text or CSV"),
    (b"{\\rtf", "it is rich text; save it as plain text"),
    (b"%PDF-", "it is a PDF, not text"),
    (b"\x1f\x8b", "it is compressed with gzip; unpack it first"),
    (b"SQLite format 3\0", "it is an SQLite database, not text"),
];

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// UTF-8, or failing that Windows-1252.
    Bytes,
    Utf16(&'static Encoding),
    /// With the function that reads one unit.
    Utf32(fn([u8; 4]) -> u32),
}

impl Form {
    /// Tells the form of a file from its first bytes.
    pub fn detect(head: &[u8]) -> Result<Self, &'static str> {
        if let Some((_, cause)) = SIGNATURES.iter().find(|(signature, _)| head.starts_with(signature)) {
            return Err(cause);
        }
        let form = match head {
            [0xff, 0xfe, 0, 0, ..] => return Ok(Self::Utf32(u32::from_le_bytes)),
            [0, 0, 0xfe, 0xff, ..] => return Ok(Self::Utf32(u32::from_be_bytes)),
            [0xff, 0xfe, ..] => Some(Self::Utf16(UTF_16LE)),
            [0xfe, 0xff, ..] => Some(Self::Utf16(UTF_16BE)),
            _ if head.contains(&0) => {
                unmarked_utf16(head).map(Self::Utf16).or(starts_as_text(head).then_some(Self::Bytes))
            }
            _ => Some(Self::Bytes),
        };
        form.ok_or("it holds binary data, not text")
    }

    pub fn decode(self, bytes: Vec<u8>) -> Result<String, String> {
        let text = match self {
            Self::Bytes => String::from_utf8(bytes).or_else(|error| legacy(error.as_bytes()))?,
            Self::Utf16(encoding) => encoding
                .decode_without_bom_handling_and_without_replacement(&bytes)
                .ok_or("it starts as UTF-16, but is damaged or cut short; save it again as UTF-8")?
                .into_owned(),
            Self::Utf32(unit) => match bytes.as_chunks() {
                (units, []) => units.iter().map(|bytes| char::from_u32(unit(*bytes))).collect(),
                _ => None,
            }
            .ok_or("it starts as UTF-32, but is damaged or cut short; save it again as UTF-8")?,
        };
        let text = tidy(text);
        match text.find('\0') {
            Some(place) => Err(format!("line {} holds binary data, not text", line_after(&text[..place]))),
            None => Ok(text),
        }
    }
}

/// Spaces, line ends and punctuation put a zero in the same half of many units, whatever the script.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let zeros = |half: usize| head.iter().skip(half).step_by(2).filter(|byte| **byte == 0).count();
    let (encoding, count) = if zeros(1) >= zeros(0) { (UTF_16LE, zeros(1)) } else { (UTF_16BE, zeros(0)) };
    let (text, _) = encoding.decode_without_bom_handling(head);
    let readable = !text.contains(|c: char| c.is_control() && !c.is_whitespace() && c != END_OF_FILE);
    (readable && count * 20 >= head.len()).then_some(encoding)
}

/// A stray zero after a sound line is damage, and its line is worth naming.
fn starts_as_text(head: &[u8]) -> bool {
    head.iter().take_while(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace()).any(|byte| *byte == b'\n')
}

/// Reads what is not UTF-8 as Windows-1252, unless that would garble a file that is mostly UTF-8.
fn legacy(bytes: &[u8]) -> Result<String, String> {
    let sound: usize = bytes.utf8_chunks().map(|chunk| chunk.valid().chars().filter(|c| !c.is_ascii()).count()).sum();
    let broken = bytes.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
    if sound >= broken || bytes.starts_with(b"\xef\xbb\xbf") {
        let line = line_after(bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()));
        return Err(format!("line {line} is not UTF-8, though other parts are; save the whole file as UTF-8"));
    }
    Ok(WINDOWS_1252.decode_without_bom_handling(bytes).0.into_owned())
}

fn line_after(before: &str) -> usize {
    clean(before).matches('\n').count() + 1
}

/// Composes accents, ends every line with `\n`, and drops byte-order marks.
pub(crate) fn clean(text: &str) -> String {
    tidy(text.to_owned())
}

fn tidy(mut text: String) -> String {
    text.truncate(text.trim_end_matches(END_OF_FILE).len());
    if text.contains('\r') {
        // `\r\r\n` is what a second conversion to Windows line ends leaves.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    }
    if text.is_ascii() {
        return text;
    }
    if text.contains(BYTE_ORDER_MARK) {
        // Joining files leaves their marks at the start of later lines.
        text = text.split_inclusive('\n').map(|line| line.trim_start_matches(BYTE_ORDER_MARK)).collect();
    }
    if is_nfc(&text) { text } else { text.nfc().collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "name: Zoë\nprice: “5 €”\n";

    fn decode(bytes: &[u8]) -> Result<String, String> {
        Form::detect(bytes)?.decode(bytes.to_vec())
    }

    #[test]
    fn every_unicode_encoding_gives_the_same_text() {
        for sample in [SAMPLE, "名前,一番\n山田,東京\n"] {
            let marked = format!("\u{feff}{sample}");
            for text in [sample, &marked] {
                let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
                let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
                for bytes in [text.as_bytes(), &little, &big] {
                    assert_eq!(decode(bytes).unwrap(), sample);
                }
            }
            let wide: Vec<u8> = marked.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
            assert_eq!(decode(&wide).unwrap(), sample);
        }
    }

    #[test]
    fn windows_1252_is_read_but_a_mixture_is_refused() {
        assert_eq!(decode(&WINDOWS_1252.encode(SAMPLE).0).unwrap(), SAMPLE);
        let mixed = [SAMPLE.as_bytes(), b"Zo\xeb"].concat();
        assert!(decode(&mixed).unwrap_err().starts_with("line 3 is not UTF-8"));
    }

    #[test]
    fn line_ends_marks_and_accents_are_made_uniform() {
        assert_eq!(clean("\u{feff}a\r\nb\rc\r\r\n\u{feff}Zoe\u{308}\r\r\u{1a}"), "a\nb\nc\nZoë\n\n");
    }

    #[test]
    fn other_data_is_named() {
        assert!(decode(b"\x7fELF\x02\x01\x01\0\0\0\0\0").unwrap_err().contains("binary"));
        assert!(decode(b"name,code\nParra\0,7\nAda,8\n").unwrap_err().starts_with("line 2 holds binary"));
        assert!(decode(b"PK\x03\x04\x14\0").unwrap_err().contains("workbook"));
        assert!(decode(b"\xff\xfea\0b").unwrap_err().contains("cut short"));
    }
}
