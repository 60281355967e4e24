//! A recording of the JVM's Flight Recorder, with the steps of `FlightRecorderApplicationStartup`.

mod assemble;
mod bytes;
mod chunk;
mod events;
mod metadata;

use std::io::Read;

use bytes::Damage;
pub use chunk::MAGIC;
use chunk::{Chunk, HEADER_LENGTH, Header};
use events::Events;

use super::{MAX_BYTES, Result, Unreadable};
use crate::model::{Code, MAX_STEPS, Recording, TooManySteps, Warning};

const HOW_TO_RECORD: &str = "They are recorded by an application that has, before it runs:\n  \
    application.setApplicationStartup(new FlightRecorderApplicationStartup());\n\
    With no change to the code: coldstart run --why -- COMMAND";

/// Why a file does not hold all that was recorded, by the number of the chunk.
#[derive(Clone, Copy, strum::Display)]
enum Shortfall {
    #[strum(to_string = "is cut short in chunk {0}, and only those before it were read")]
    Cut(u64),
    #[strum(to_string = "was still being written in chunk {0}, and was read up to its last flush")]
    Unfinished(u64),
}

/// A chunk at a time, so that no more than one is in memory.
pub fn read(mut input: impl Read) -> Result<Recording> {
    let (mut events, mut read, mut shortfall) = (Events::default(), 0u64, None);
    for number in 1.. {
        let damaged = |Damage(what)| {
            Unreadable::because(format!("chunk {number} of the JFR recording is damaged: {what}"))
        };
        let header = up_to(&mut input, HEADER_LENGTH as u64)?;
        // After an unfinished chunk comes what the JVM has written since its last flush.
        let is_unflushed = matches!(shortfall, Some(Shortfall::Unfinished(it)) if it + 1 == number)
            && !header.starts_with(MAGIC);
        if header.is_empty() || is_unflushed {
            break;
        }
        chunk::major_version(&header).map_or(Ok(()), check_version)?;
        let Ok(header) = header.as_slice().try_into() else {
            shortfall = Some(Shortfall::Cut(number));
            break;
        };
        let Some(header) = Header::parse(header).map_err(damaged)? else {
            shortfall = Some(Shortfall::Unfinished(number));
            break;
        };
        read = read.saturating_add(header.length);
        if read > MAX_BYTES {
            return Err(Unreadable::too_large());
        }
        let body = up_to(&mut input, header.length - HEADER_LENGTH as u64)?;
        if ((body.len() + HEADER_LENGTH) as u64) < header.length {
            shortfall = Some(Shortfall::Cut(number));
            break;
        }
        let chunk = Chunk::open(&header, &body).map_err(damaged)?;
        let clock = events.begin_chunk(header.clock);
        chunk.each_event(|name, event| events.take(name, event, clock)).map_err(damaged)?;
        if events.steps.len() > MAX_STEPS {
            return Err(TooManySteps.into());
        }
        if !header.is_finished {
            shortfall = Some(Shortfall::Unfinished(number));
        }
    }
    let Some(mut recording) = assemble::recording(events)? else {
        let Some(shortfall) = shortfall else {
            let cause = "it is a JFR recording with no start-up steps";
            return Err(Unreadable::because(cause).advise(HOW_TO_RECORD));
        };
        let cause = format!("the JFR recording {shortfall}; no start-up step comes that early");
        let advice = "Copy it again, once the JVM has finished writing it.";
        return Err(Unreadable::because(cause).advise(advice));
    };
    let warning = shortfall.map(|it| Warning::new(Code::CutChunk, format!("the file {it}")));
    recording.head.warnings.extend(warning);
    Ok(recording)
}

/// The versions that the JDK's own reader takes. Another may lay out even its header differently.
fn check_version(major: u16) -> Result<()> {
    let advice = match major {
        1 | 2 => return Ok(()),
        0 => "That is the format of Oracle's JDK 8. Record with JDK 11 or later.",
        _ => "A later coldstart may read it. Without JFR: coldstart run --why -- COMMAND",
    };
    let cause = format!("it has version {major} of the JFR format, and coldstart reads 1 and 2");
    Err(Unreadable::because(cause).advise(advice))
}

/// It grows with what is really there. A gzip stream that is cut ends as a file that is cut does.
fn up_to(input: &mut impl Read, length: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match input.take(length).read_to_end(&mut bytes) {
        Err(error) if error.kind() != std::io::ErrorKind::UnexpectedEof => Err(error.into()),
        _ => Ok(bytes),
    }
}
