//! A file's bytes as text and back. The BOM or the caller names the encoding; nothing is detected.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::paths::globs::Globs;
use super::refusals::{about, too_large};
use crate::change::BeforeAfter;
use crate::fs::tree::Bytes;
use crate::text::lines::line_and_column;
use crate::text::quote::quote;
use crate::text::search::common_prefix;
use crate::{Error, Reason, Result, limits};

pub(super) const BOM: &str = "\u{FEFF}";
const BOMS: [(&[u8], Form); 5] = [
    (BOM.as_bytes(), Form::Utf8),
    (b"\xFF\xFE\0\0", Form::Utf32 { is_big: false }),
    (b"\0\0\xFE\xFF", Form::Utf32 { is_big: true }),
    (b"\xFF\xFE", Form::Utf16 { is_big: false }),
    (b"\xFE\xFF", Form::Utf16 { is_big: true }),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Utf8,
    Utf16 {
        is_big: bool,
    },
    Utf32 {
        is_big: bool,
    },
    /// ASCII or Latin-1, with its highest character. `encoding_rs` would take both for windows-1252.
    UpTo(char),
    Legacy(&'static Encoding),
}

/// The `encodings` option.
pub(super) struct Encodings(Vec<(Globs, Form)>);

impl Encodings {
    pub(super) fn new(named: &[(String, String)]) -> Result<Self> {
        let read =
            |(glob, name): &(String, String)| Ok((Globs::new("encodings", [glob])?, Form::named(name)?));
        named.iter().map(read).collect::<Result<_>>().map(Self)
    }

    pub(super) fn are_named(&self) -> bool {
        !self.0.is_empty()
    }

    /// The codec of the file at `path`, which starts with `bytes`.
    pub(super) fn codec<'a>(&self, path: &'a str, bytes: &[u8]) -> Codec<'a> {
        let named =
            || self.0.iter().find(|(globs, _)| globs.cover(path, false)).map_or(Form::Utf8, |named| named.1);
        let (bom, form) =
            BOMS.into_iter().find(|(bom, _)| bytes.starts_with(bom)).unwrap_or_else(|| (&[], named()));
        Codec { path, bom, form }
    }

    /// Both texts of a file, if both decode.
    pub(super) fn texts<'a>(
        &self,
        path: &str,
        bytes: &'a BeforeAfter<Bytes>,
    ) -> Option<BeforeAfter<Cow<'a, str>>> {
        Some(BeforeAfter {
            before: self.text(path, &bytes.before).ok()?,
            after: self.text(path, &bytes.after).ok()?,
        })
    }

    pub(super) fn text<'a>(&self, path: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
        self.codec(path, bytes).decode(bytes)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Codec<'a> {
    path: &'a str,
    pub(super) bom: &'static [u8],
    pub(super) form: Form,
}

impl Codec<'_> {
    pub(super) fn is_utf8(&self) -> bool {
        self.form == Form::Utf8
    }

    /// Whether these first bytes show that the file is binary.
    pub(super) fn is_binary(&self, start: &[u8]) -> bool {
        !matches!(self.form, Form::Utf16 { .. } | Form::Utf32 { .. }) && memchr::memchr(0, start).is_some()
    }

    /// The text, without the BOM.
    pub(super) fn decode<'a>(&self, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
        let (text, bad) = self.form.decode(&bytes[self.bom.len()..]);
        let name = self.form.name();
        let help = if self.bom.is_empty() { "name its encoding in `encodings`" } else { "save it again" };
        match (memchr::memchr(0, text.as_bytes()), bad) {
            (None, None) => Ok(text),
            (Some(at), _) => Err(self.not_text(format_args!(
                "is not text: it has a NUL at {}. If it is UTF-16 without a BOM, say so in `encodings`.",
                line_and_column(&text, at)
            ))),
            (None, Some(byte)) => Err(self.not_text(format_args!(
                "is not {name} text: byte 0x{byte:02X} at {} does not fit. If it is text, {help}.",
                line_and_column(&text, text.len())
            ))),
        }
    }

    /// Also requires that the text encodes back to the same bytes: some encodings have two codes for one character.
    pub(super) fn decode_to_edit<'a>(&self, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
        let text = self.decode(bytes)?;
        if let Form::Legacy(encoding) = self.form {
            let again = encoding.encode(&text).0;
            if again != bytes {
                let same = again.iter().zip(bytes).take_while(|(a, b)| a == b).count();
                let line = 1 + bytecount::count(&bytes[..same], b'\n');
                return Err(self.not_text(format_args!(
                    "has bytes in line {line} that {} would write back as others. Save it as UTF-8 first.",
                    encoding.name()
                )));
            }
        }
        Ok(text)
    }

    pub(super) fn encode(&self, text: String) -> Result<Vec<u8>> {
        let refuse = |text: &str, at: usize, rest: &str| {
            let character = text[at..].chars().next().unwrap_or_default();
            let (shown, place) = (quote(&character.to_string()), line_and_column(text, at));
            Err(self.not_text(format_args!(
                "would have {shown} (U+{:04X}) at {place}, {rest}",
                u32::from(character)
            )))
        };
        if let Some(at) = memchr::memchr(0, text.as_bytes()) {
            return refuse(&text, at, "and no text file has that. Leave it out.");
        }
        let mut bytes = match self.form {
            Form::Utf8 => text.into_bytes(),
            form => {
                let bytes = form.encode(&text);
                let again = form.decode(&bytes).0;
                if again != text {
                    let rest =
                        format!("which {} cannot hold. Leave it out, or see `encodings`.", form.name());
                    return refuse(&text, common_prefix(&text, &again), &rest);
                }
                bytes
            }
        };
        bytes.splice(..0, self.bom.iter().copied());
        if bytes.len() > limits::FILE_BYTES { Err(too_large(self.path)) } else { Ok(bytes) }
    }

    fn not_text(&self, rest: std::fmt::Arguments<'_>) -> Error {
        about(Reason::NotText, self.path, rest)
    }
}

impl Form {
    fn named(name: &str) -> Result<Self> {
        let label = name.trim().to_ascii_lowercase().replace('_', "-");
        let bare = label.replace('-', "");
        let encoding = match &*bare {
            "ascii" | "usascii" => return Ok(Self::UpTo('\x7F')),
            "utf32le" | "utf32be" => return Ok(Self::Utf32 { is_big: bare.ends_with("be") }),
            "utf8sig" => Some(UTF_8),
            "utf16le" => Some(UTF_16LE),
            "utf16be" => Some(UTF_16BE),
            "cp932" => Some(encoding_rs::SHIFT_JIS),
            _ => [name, &label, &bare]
                .iter()
                .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes())),
        };
        match encoding {
            Some(utf8) if utf8 == UTF_8 => Ok(Self::Utf8),
            Some(utf16) if utf16.output_encoding() == UTF_8 => Ok(Self::Utf16 { is_big: utf16 == UTF_16BE }),
            Some(latin) if latin == WINDOWS_1252 && !bare.ends_with("1252") => Ok(Self::UpTo('\u{FF}')),
            Some(other) => Ok(Self::Legacy(other)),
            None => Err(Error::invalid(format!(
                "`encodings` has {}, which is no encoding that is known here. Send a name from the web's Encoding \
                 Standard, such as \"windows-1252\", \"shift_jis\" or \"utf-16le\".",
                quote(name)
            ))),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "UTF-8",
            Self::Utf16 { .. } => "UTF-16",
            Self::Utf32 { .. } => "UTF-32",
            Self::UpTo('\x7F') => "ASCII",
            Self::UpTo(_) => "ISO-8859-1",
            Self::Legacy(encoding) => encoding.name(),
        }
    }

    /// The text up to the first invalid byte, and that byte.
    fn decode(self, bytes: &[u8]) -> (Cow<'_, str>, Option<u8>) {
        let (text, read) = match self {
            Self::Utf8 => match simdutf8::compat::from_utf8(bytes) {
                Ok(text) => (text.into(), bytes.len()),
                Err(error) => (String::from_utf8_lossy(&bytes[..error.valid_up_to()]), error.valid_up_to()),
            },
            Self::UpTo(last) => {
                let read = bytes.iter().take_while(|&&byte| char::from(byte) <= last).count();
                (encoding_rs::mem::decode_latin1(&bytes[..read]), read)
            }
            Self::Utf32 { is_big } => {
                let number = if is_big { u32::from_be_bytes } else { u32::from_le_bytes };
                let text: String =
                    bytes.as_chunks().0.iter().map_while(|&unit| char::from_u32(number(unit))).collect();
                let read = 4 * text.chars().count();
                (text.into(), read)
            }
            Self::Utf16 { is_big } => decode_with(if is_big { UTF_16BE } else { UTF_16LE }, bytes),
            Self::Legacy(encoding) => decode_with(encoding, bytes),
        };
        (text, bytes.get(read).copied())
    }

    /// A character that the encoding lacks is substituted.
    fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 => text.into(),
            Self::UpTo(_) => text.chars().map(|character| u8::try_from(character).unwrap_or(b'?')).collect(),
            Self::Utf16 { is_big } => text
                .encode_utf16()
                .flat_map(if is_big { u16::to_be_bytes } else { u16::to_le_bytes })
                .collect(),
            Self::Utf32 { is_big } => text
                .chars()
                .map(u32::from)
                .flat_map(if is_big { u32::to_be_bytes } else { u32::to_le_bytes })
                .collect(),
            Self::Legacy(encoding) => encoding.encode(text).0.into_owned(),
        }
    }
}

fn decode_with(encoding: &'static Encoding, bytes: &[u8]) -> (Cow<'static, str>, usize) {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or_default();
    let mut text = String::with_capacity(room);
    let read = match decoder.decode_to_string_without_replacement(bytes, &mut text, true) {
        (DecoderResult::Malformed(bad, after), read) => read.saturating_sub(usize::from(bad + after)),
        (_, read) => read,
    };
    (text.into(), read)
}
