//! A short, seeded version of the targets in `fuzz/`.

mod harness;

use fastrand::Rng;
use harness::Reader;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/sampled/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn damage(bytes: &mut Vec<u8>, pieces: &[&[u8]], rng: &mut Rng) {
    let at = if rng.u8(..8) == 0 { rng.usize(..68) } else { rng.usize(..bytes.len()) }
        .min(bytes.len() - 1);
    let piece = pieces[rng.usize(..pieces.len())];
    match rng.u8(..8) {
        0 => bytes.truncate(at + 1),
        1 => _ = bytes.splice(at..at, piece.iter().copied()),
        2..5 => bytes[at] = rng.u8(..),
        _ => bytes[at..].iter_mut().zip(piece).for_each(|(byte, new)| *byte = *new),
    }
}

fn survives(reader: Reader, whole: &[u8], pieces: &[&[u8]], cases: usize) {
    assert!(harness::read(reader, whole));
    let mut rng = Rng::with_seed(8);
    let is_read = |_: &usize| {
        let mut bytes = whole.to_vec();
        (0..rng.usize(1..6)).for_each(|_| damage(&mut bytes, pieces, &mut rng));
        harness::read(reader, &bytes)
    };
    let read = (0..cases).filter(is_read).count();
    assert!(read > cases / 20, "only {read} inputs got past the reader");
}

#[test]
#[ignore = "needs many seconds"]
fn damaged_jfr_recordings() {
    survives(
        Reader::Jfr,
        &fixture("start.jfr"),
        &[&[0xff; 9], &[0xff, 0xff, 0xff, 0x7f], &[0; 4], &[2], &[4]],
        300,
    );
}

#[test]
#[ignore = "needs many seconds"]
fn damaged_event_lines() {
    let pieces: [&[u8]; 6] =
        [b"9223372036854775807", b" -9223372036854775808 ", b"\n", b" ", b"0", b" lead\n"];
    survives(Reader::EventLines, &fixture("start.events"), &pieces, 100);
    survives(Reader::EventLines, &fixture("each-verb.events"), &pieces, 5000);
}
