//! Reads and builds `str` objects in CPython's own layout.
//!
//! This is the binding's only `unsafe`. Going through UTF-8 instead converts the whole text twice
//! a call, and leaves a second copy of it cached on the caller's string.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use guarded_edits::host::{self, ChangeSet, Excess, Text, Value};
use guarded_edits::limits;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyString;
use pyo3::types::string::PyStringData;
use pyo3::{ffi, intern};

/// From this many characters on, a call is worth releasing the GIL for.
const LONG: usize = 1 << 17;

/// A string argument's own buffer, not yet checked for lone surrogates.
#[derive(Clone, Copy)]
pub(crate) struct Borrowed<'a> {
    text: Text<'a>,
    argument: &'static str,
}

impl<'a> Borrowed<'a> {
    pub(crate) fn new(string: &'a Bound<'_, PyString>, argument: &'static str) -> PyResult<Self> {
        // SAFETY: this reads a C bit field whose layout pyo3 assumes; the tests cover each width.
        let text = match unsafe { string.data()? } {
            PyStringData::Ucs1(units) if is_ascii(string, units)? => Text::Ascii(units),
            PyStringData::Ucs1(units) => Text::Latin1(units),
            PyStringData::Ucs2(units) => Text::Ucs2(units),
            PyStringData::Ucs4(units) => Text::Utf32(units),
        };
        Ok(Self { text, argument })
    }

    pub(crate) fn is_long(self) -> bool {
        self.text.units() >= LONG
    }

    pub(crate) fn check(self) -> guarded_edits::Result<Text<'a>> {
        let checked = match self.text {
            Text::Ucs2(units) => host::ucs2(units),
            Text::Utf32(units) => host::utf32(units),
            narrow => Some(narrow),
        };
        checked.ok_or_else(|| host::not_text(self.argument, &Value::BrokenText))
    }

    /// For a string that has passed [`Self::check`] before.
    pub(crate) fn checked(self) -> Text<'a> {
        self.text
    }

    pub(crate) fn to_value(self) -> Value<'static> {
        match self.check() {
            _ if self.text.units() > limits::TEXT_BYTES => Value::Excess(Excess::Bytes),
            Ok(text) => Value::Text(text.to_str().into_owned()),
            Err(_) => Value::BrokenText,
        }
    }

    /// The string with `change` applied.
    pub(crate) fn edited<'py>(self, py: Python<'py>, change: &ChangeSet) -> PyResult<Bound<'py, PyString>> {
        let inserted = change.inserted();
        let (added, added_widest) = match inserted.is_ascii() {
            true => (inserted.len(), 0),
            false => inserted
                .chars()
                .fold((0, 0), |(count, widest), next| (count + 1, u32::from(next).max(widest))),
        };
        let length = self.text.units() - change.removed() + added;
        let widest = self.widest_kept(change, added_widest);
        // SAFETY: the call returns a new reference to a `str`, or null with an exception set.
        let string: Bound<'py, PyString> = unsafe {
            Bound::from_owned_ptr_or_err(py, ffi::PyUnicode_New(length as ffi::Py_ssize_t, widest))?
                .cast_into_unchecked()
        };
        match widest {
            0..=0xFF => self.fill(&string, length, change, |code| code as u8),
            0x100..=0xFFFF => self.fill(&string, length, change, |code| code as u16),
            _ => self.fill(&string, length, change, |code| code),
        }
        Ok(string)
    }

    /// A character as wide as the result's widest. CPython compares strings by width first, so a
    /// result that loses its only wide character must be narrowed.
    fn widest_kept(self, change: &ChangeSet, added: u32) -> u32 {
        let bits = |text| match text {
            Text::Latin1(units) => units.iter().fold(0, |bits, &unit| bits | unit).into(),
            Text::Ucs2(units) => units.iter().fold(0, |bits, &unit| bits | unit).into(),
            Text::Utf32(units) => units.iter().fold(0, |bits, &unit| bits | unit),
            _ => 0u32,
        };
        let class =
            |bits: u32| [0x7F, 0xFF, 0xFFFF].into_iter().find(|&most| bits <= most).unwrap_or(0x10FFFF);
        let own = class(match self.text {
            Text::Latin1(_) => 0xFF,
            Text::Ucs2(_) => 0xFFFF,
            Text::Utf32(_) => 0x10FFFF,
            _ => 0,
        });
        let mut widest = class(added);
        if widest < own && change.splices().all(|splice| class(bits(self.text.slice(splice.old))) < own) {
            return own;
        }
        let (end, mut from) = (self.text.units(), 0);
        for removed in change.splices().map(|splice| splice.old).chain(std::iter::once(end..end)) {
            if widest >= own {
                break;
            }
            widest = widest.max(class(bits(self.text.slice(from..removed.start))));
            from = removed.end;
        }
        widest
    }

    fn fill<T: Copy + Send>(
        self,
        string: &Bound<'_, PyString>,
        length: usize,
        change: &ChangeSet,
        narrow: impl Fn(u32) -> T + Copy + Send,
    ) {
        // SAFETY: the string is new and shared with nobody, and was made with `length` units of
        // `T`'s width. An empty one is a shared constant, of which this is an empty slice.
        let buffer = unsafe {
            std::slice::from_raw_parts_mut(
                ffi::PyUnicode_DATA(string.as_ptr()).cast::<MaybeUninit<T>>(),
                length,
            )
        };
        let mut work = move || {
            let (mut at, mut from) = (0, 0);
            for splice in change.splices() {
                at += copy(self.text.slice(from..splice.old.start), &mut buffer[at..], narrow);
                at += copy(Text::Utf8(splice.new), &mut buffer[at..], narrow);
                from = splice.old.end;
            }
            at += copy(self.text.slice(from..self.text.units()), &mut buffer[at..], narrow);
            assert_eq!(at, length, "every unit is written");
        };
        if length >= 8 * LONG { string.py().detach(work) } else { work() }
    }
}

#[inline]
fn copy<T>(text: Text<'_>, buffer: &mut [MaybeUninit<T>], narrow: impl Fn(u32) -> T) -> usize {
    fn units<S: Copy + Into<u32>, T>(
        source: &[S],
        buffer: &mut [MaybeUninit<T>],
        narrow: impl Fn(u32) -> T,
    ) -> usize {
        let slots = buffer[..source.len()].iter_mut().zip(source);
        slots.for_each(|(slot, &unit)| *slot = MaybeUninit::new(narrow(unit.into())));
        source.len()
    }
    match text {
        Text::Ascii(source) | Text::Latin1(source) => units(source, buffer, narrow),
        Text::Ucs2(source) | Text::Utf16(source) => units(source, buffer, narrow),
        Text::Utf32(source) => units(source, buffer, narrow),
        Text::Utf8(source) if source.is_ascii() => units(source.as_bytes(), buffer, narrow),
        Text::Utf8(source) => source
            .chars()
            .zip(buffer)
            .map(|(code, slot)| *slot = MaybeUninit::new(narrow(code.into())))
            .count(),
    }
}

/// A long string is asked, since it knows; a short one is quicker to read.
fn is_ascii(string: &Bound<'_, PyString>, units: &[u8]) -> PyResult<bool> {
    static IS_ASCII: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    if units.len() < 1024 {
        return Ok(units.is_ascii());
    }
    let py = string.py();
    let method = IS_ASCII.get_or_try_init(py, || {
        py.get_type::<PyString>().getattr(intern!(py, "isascii")).map(Bound::unbind)
    })?;
    method.bind(py).call1((string,))?.is_truthy()
}
