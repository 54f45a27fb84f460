//! A model that must fill in every field sends "" or 0 for one that it does not use.

use crate::workspace::{Cell, is_notebook};

pub(super) fn set<T: Default + PartialEq>(value: Option<T>) -> Option<T> {
    value.filter(|value| *value != T::default())
}

pub(super) fn cell(cell: Option<Cell>, path: &str) -> Option<Cell> {
    let is_first = |cell: &Cell| *cell == Cell::Index(0) || *cell == Cell::Id("0".to_owned());
    cell.filter(|cell| *cell != Cell::Id(String::new()) && (is_notebook(path) || !is_first(cell)))
}
