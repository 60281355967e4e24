//! All the names and tags of a run in one string, so that a million steps are not millions of
//! allocations.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// A place in [`Texts`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Text {
    at: u32,
    len: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Texts {
    all: String,
    shared: HashTable<Text>,
    hasher: RandomState,
}

impl Texts {
    pub fn get(&self, text: Text) -> &str {
        slice(&self.all, text)
    }

    /// Of a text that [`Self::get`] gave, or of a part of one.
    pub fn place_of(&self, part: &str) -> Text {
        let at = part.as_ptr().addr() - self.all.as_ptr().addr();
        Text { at: at as u32, len: part.len() as u32 }
    }

    /// The limit on an input's size keeps the offsets within 32 bits.
    pub fn add(&mut self, text: &str) -> Text {
        let at = self.all.len() as u32;
        self.all.push_str(text);
        Text { at, len: text.len() as u32 }
    }

    /// For text that is likely to come again, such as a step's name.
    pub fn share(&mut self, text: &str) -> Text {
        let hash = self.hasher.hash_one(text);
        if let Some(known) = self.shared.find(hash, |known| self.get(*known) == text) {
            return *known;
        }
        let added = self.add(text);
        let (all, hasher) = (&self.all, &self.hasher);
        self.shared.insert_unique(hash, added, |known| hasher.hash_one(slice(all, *known)));
        added
    }
}

fn slice(all: &str, text: Text) -> &str {
    &all[text.at as usize..][..text.len as usize]
}
