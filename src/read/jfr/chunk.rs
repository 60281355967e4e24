//! One chunk of a recording: its header, its events, and the pools of constants that they refer to.
//!
//! Nothing is decoded until it is asked for, so the events that hold environment variables and lists
//! of processes are never read.

use std::cell::Cell;

use foldhash::HashMap;

use super::bytes::{Bytes, Damage, Result, Text};
use super::metadata::{self, Field, Layout, Type, Types};
use crate::model::Nanos;

pub const MAGIC: &[u8; 4] = b"FLR\0";
pub const HEADER_LENGTH: usize = 68;

/// The header's state is this while the JVM rewrites the header, and 0 once the chunk is finished.
const UPDATING: u8 = 255;
const STATE_AT: usize = 64;

const METADATA: i64 = 0;
const CHECKPOINT: i64 = 1;

/// Types can nest in themselves, and many values can lead to one large constant. So all the work on
/// a chunk is limited, to this many steps for each of its bytes.
const STEPS_PER_BYTE: usize = 64;
const DEEPEST: usize = 16;

/// The only pools that are looked into.
const WANTED_POOLS: [&str; 6] = [
    "java.lang.String",
    "java.lang.Thread",
    "java.lang.Class",
    "jdk.types.Method",
    "jdk.types.StackTrace",
    "jdk.types.Symbol",
];

#[derive(Clone, Copy)]
pub struct Header {
    pub length: u64,
    metadata_at: u64,
    pub clock: TickClock,
    /// Otherwise it is whole up to its last flush, and the JVM may have written more than `length`.
    pub is_finished: bool,
}

#[derive(Clone, Copy)]
pub struct TickClock {
    /// Since 1970.
    pub start: Nanos,
    pub start_ticks: i64,
    ticks_per_second: i64,
}

impl TickClock {
    pub fn instant(self, ticks: i64) -> Nanos {
        let ticks = ticks.saturating_sub(self.start_ticks);
        let nanos = i128::from(ticks) * 1_000_000_000 / i128::from(self.ticks_per_second);
        self.start + Nanos(nanos.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }
}

/// None if these bytes do not begin as a chunk does.
pub fn major_version(header: &[u8]) -> Option<u16> {
    Some(u16::from_be_bytes(*header.strip_prefix(MAGIC)?.first_chunk()?))
}

impl Header {
    /// None where the JVM has yet to say how much it has written, and where its metadata is.
    pub fn parse(bytes: &[u8; HEADER_LENGTH]) -> Result<Option<Self>> {
        let long =
            |at: usize| bytes[at..at + 8].iter().fold(0, |long, byte| long << 8 | u64::from(*byte));
        let clock = TickClock {
            start: Nanos(long(32) as i64),
            start_ticks: long(48) as i64,
            ticks_per_second: long(56) as i64,
        };
        let (length, metadata_at, state) = (long(8), long(24), bytes[STATE_AT]);
        match bytes {
            _ if !bytes.starts_with(MAGIC) => Err(Damage("it does not begin as a chunk does")),
            _ if state == UPDATING || !(HEADER_LENGTH as u64..length).contains(&metadata_at) => {
                Ok(None)
            }
            [.., flags] if flags & 1 == 0 => {
                Err(Damage("its numbers are not compressed, as every JDK's are"))
            }
            _ if clock.ticks_per_second <= 0 => Err(Damage("its clock has no frequency")),
            _ => Ok(Some(Self { length, metadata_at, clock, is_finished: state == 0 })),
        }
    }
}

pub struct Chunk<'a> {
    body: &'a [u8],
    types: Types,
    /// By type and key: where the constant begins in the body.
    pools: HashMap<(i64, i64), u32>,
    steps_left: Cell<usize>,
}

/// A value that has not been decoded yet.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    chunk: &'a Chunk<'a>,
    type_id: i64,
    of_type: &'a Type,
    bytes: Bytes<'a>,
    /// Its key, if it came from a pool.
    pub key: Option<i64>,
}

/// The event's type and what follows that, and the bytes after the event.
fn split_event(bytes: &[u8]) -> Result<(i64, Bytes<'_>, &[u8])> {
    let size = usize::try_from(Bytes(bytes).number()?).ok();
    let parts = size.and_then(|size| bytes.split_at_checked(size));
    let (event, rest) = parts.ok_or(Damage("an event runs past its end"))?;
    let mut event = Bytes(event);
    event.number()?;
    Ok((event.number()?, event, rest))
}

impl<'a> Chunk<'a> {
    /// `body` is all that follows the header.
    pub fn open(header: &Header, body: &'a [u8]) -> Result<Self> {
        let at = usize::try_from(header.metadata_at - HEADER_LENGTH as u64).unwrap_or(usize::MAX);
        let (METADATA, event, _) = split_event(body.get(at..).unwrap_or_default())? else {
            return Err(Damage("its metadata is not where its header says"));
        };
        let types = metadata::read(event)?;
        let steps_left = Cell::new(body.len().saturating_mul(STEPS_PER_BYTE));
        let mut chunk = Self { body, types, pools: HashMap::default(), steps_left };
        let mut rest = body;
        while !rest.is_empty() {
            let (type_id, event, after) = split_event(rest)?;
            if type_id == CHECKPOINT {
                chunk.index_pools(event, body.len() - after.len())?;
            }
            rest = after;
        }
        Ok(chunk)
    }

    fn index_pools(&mut self, mut event: Bytes<'a>, event_end: usize) -> Result<()> {
        // Its start, its duration, the way to the one before it, and its flags.
        (0..3).try_for_each(|_| event.number().map(drop))?;
        event.take(1)?;
        for _ in 0..event.count()? {
            let type_id = event.number()?;
            let is_wanted = WANTED_POOLS.contains(&self.type_of(type_id)?.name.as_str());
            for _ in 0..event.count()? {
                let key = event.number()?;
                if is_wanted {
                    self.pools.insert((type_id, key), (event_end - event.0.len()) as u32);
                }
                self.skip(type_id, &mut event, 0)?;
            }
        }
        Ok(())
    }

    /// Each with the name of its type.
    pub fn each_event(&'a self, mut take: impl FnMut(&str, Value<'a>) -> Result<()>) -> Result<()> {
        let mut rest = self.body;
        while !rest.is_empty() {
            let (type_id, bytes, after) = split_event(rest)?;
            if let Some(of_type) = self.types.get(&type_id).filter(|_| type_id > CHECKPOINT) {
                take(&of_type.name, Value { chunk: self, type_id, of_type, bytes, key: None })?;
            }
            rest = after;
        }
        Ok(())
    }

    fn type_of(&self, id: i64) -> Result<&Type> {
        self.types.get(&id).ok_or(Damage("a value has a type that its metadata does not describe"))
    }

    fn spend(&self, steps: usize) -> Result<()> {
        let left = self.steps_left.get().checked_sub(steps);
        self.steps_left.set(left.ok_or(Damage("its values refer to one another without end"))?);
        Ok(())
    }

    fn skip(&self, type_id: i64, bytes: &mut Bytes, depth: usize) -> Result<()> {
        match &self.type_of(type_id)?.layout {
            Layout::Fixed(length) => bytes.take(*length).map(drop),
            Layout::Int | Layout::Long => bytes.number().map(drop),
            Layout::Text => match bytes.text()? {
                Text::Units(count, _) => self.spend(count),
                _ => Ok(()),
            },
            Layout::Fields(_) if depth > DEEPEST => Err(Damage("a type contains itself")),
            Layout::Fields(fields) => {
                fields.iter().try_for_each(|field| self.skip_field(field, bytes, depth + 1))
            }
        }
    }

    fn skip_field(&self, field: &Field, bytes: &mut Bytes, depth: usize) -> Result<()> {
        let count = if field.is_array { bytes.count()? } else { 1 };
        self.spend(count + 1)?;
        (0..count).try_for_each(|_| match field.is_pooled {
            true => bytes.number().map(drop),
            false => self.skip(field.type_id, bytes, depth),
        })
    }

    /// None for a null, which is a key that the pool does not have.
    fn constant(&'a self, type_id: i64, key: i64) -> Result<Option<Value<'a>>> {
        let of_type = self.type_of(type_id)?;
        let bytes = self.pools.get(&(type_id, key)).map(|at| Bytes(&self.body[*at as usize..]));
        Ok(bytes.map(|bytes| Value { chunk: self, type_id, of_type, bytes, key: Some(key) }))
    }

    fn value(&'a self, field: &Field, mut bytes: Bytes<'a>) -> Result<Option<Value<'a>>> {
        if field.is_pooled {
            return self.constant(field.type_id, bytes.number()?);
        }
        let (type_id, of_type) = (field.type_id, self.type_of(field.type_id)?);
        Ok(Some(Value { chunk: self, type_id, of_type, bytes, key: None }))
    }
}

/// Each gives None where the type has no such field, or the value is null.
impl<'a> Value<'a> {
    fn find(self, name: &str, is_array: bool) -> Result<Option<(&'a Field, Bytes<'a>)>> {
        let (Layout::Fields(fields), mut bytes) = (&self.of_type.layout, self.bytes) else {
            return Ok(None);
        };
        for field in fields {
            if field.name == name {
                return Ok((field.is_array == is_array).then_some((field, bytes)));
            }
            self.chunk.skip_field(field, &mut bytes, 0)?;
        }
        Ok(None)
    }

    pub fn field(self, name: &str) -> Result<Option<Self>> {
        self.find(name, false)?.map_or(Ok(None), |(field, bytes)| self.chunk.value(field, bytes))
    }

    /// The first `most` of an array of values that are not pooled.
    pub fn array(self, name: &str, most: usize) -> Result<Vec<Self>> {
        let mut values = Vec::new();
        if let Some((field @ Field { is_pooled: false, .. }, mut bytes)) = self.find(name, true)? {
            for _ in 0..bytes.count()?.min(most) {
                self.chunk.spend(1)?;
                values.extend(self.chunk.value(field, bytes)?);
                self.chunk.skip(field.type_id, &mut bytes, 0)?;
            }
        }
        Ok(values)
    }

    pub fn number(self, name: &str) -> Result<Option<i64>> {
        let Some(Self { of_type, mut bytes, .. }) = self.field(name)? else { return Ok(None) };
        Ok(match of_type.layout {
            Layout::Int => Some((bytes.number()? as i32).into()),
            Layout::Long => Some(bytes.number()?),
            _ => None,
        })
    }

    /// Follows the fields of these names to a string.
    pub fn text(self, path: &[&str]) -> Result<Option<String>> {
        let mut value = self;
        for name in path {
            let Some(inner) = value.field(name)? else { return Ok(None) };
            value = inner;
        }
        let Layout::Text = value.of_type.layout else { return Ok(None) };
        let text = match value.bytes.text()? {
            Text::Pooled(key) => match self.chunk.constant(value.type_id, key)? {
                Some(mut pooled) => pooled.bytes.text()?.decode(),
                None => None,
            },
            text => text.decode(),
        };
        self.chunk.spend(text.as_ref().map_or(0, String::len))?;
        Ok(text)
    }
}
