//! A chunk's own description of its types. Attributes and elements that are not needed are passed over.

use foldhash::HashMap;

use super::bytes::{Bytes, Damage, Result};

/// Root, metadata, class, field and annotation, with room for a later JDK.
const DEEPEST: usize = 16;

pub type Types = HashMap<i64, Type>;

pub struct Type {
    pub name: String,
    pub layout: Layout,
}

pub enum Layout {
    /// This many bytes, as they are.
    Fixed(usize),
    Int,
    Long,
    Text,
    Fields(Vec<Field>),
}

pub struct Field {
    pub name: String,
    pub type_id: i64,
    /// Its value is a key in the pool of its type.
    pub is_pooled: bool,
    pub is_array: bool,
}

/// Names are looked up many times over, so no long one is kept.
const LONGEST_NAME: usize = 256;

/// `event` is what follows the event's size and type.
pub fn read(mut event: Bytes) -> Result<Types> {
    // Its start, duration and id.
    (0..3).try_for_each(|_| event.number().map(drop))?;
    let count = event.count()?;
    let mut strings = Vec::new();
    for _ in 0..count {
        let text = event.text()?.decode().filter(|text| text.len() <= LONGEST_NAME);
        strings.push(text.unwrap_or_default().into_boxed_str());
    }
    let mut reader = Reader { event, strings: &strings, types: Types::default() };
    reader.element(0)?;
    Ok(reader.types)
}

struct Reader<'a> {
    event: Bytes<'a>,
    strings: &'a [Box<str>],
    types: Types,
}

impl<'a> Reader<'a> {
    fn string(&mut self) -> Result<&'a str> {
        let string = usize::try_from(self.event.number()?).ok().and_then(|at| self.strings.get(at));
        string.map(AsRef::as_ref).ok_or(Damage("its metadata names a string that it does not have"))
    }

    /// Returns the element if it is a field.
    fn element(&mut self, depth: usize) -> Result<Option<Field>> {
        if depth > DEEPEST {
            return Err(Damage("its metadata is nested too deeply"));
        }
        let kind = self.string()?;
        let (mut name, mut id, mut is_pooled, mut is_array) = ("", None, false, false);
        for _ in 0..self.event.count()? {
            match (self.string()?, self.string()?) {
                ("name", value) => name = value,
                ("id" | "class", value) => id = value.parse().ok(),
                ("constantPool", value) => is_pooled = value == "true",
                ("dimension", value) => is_array = value != "0",
                _ => {}
            }
        }
        let mut fields = Vec::new();
        for _ in 0..self.event.count()? {
            fields.extend(self.element(depth + 1)?);
        }
        let id = || id.ok_or(Damage("a type or a field in its metadata has no id"));
        if kind == "class" {
            let layout = match name {
                "boolean" | "byte" => Layout::Fixed(1),
                "float" => Layout::Fixed(4),
                "double" => Layout::Fixed(8),
                "char" | "short" | "int" => Layout::Int,
                "long" => Layout::Long,
                "java.lang.String" => Layout::Text,
                _ => Layout::Fields(fields),
            };
            self.types.insert(id()?, Type { name: name.to_owned(), layout });
        }
        let field = || Ok(Field { name: name.to_owned(), type_id: id()?, is_pooled, is_array });
        (kind == "field").then(field).transpose()
    }
}
