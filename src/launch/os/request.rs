//! What a process can be asked: to end, in two ways, to stand still and go on, or to print its stacks.

use crate::runtime::trace::StackSignal;

#[derive(Clone, Copy, PartialEq)]
pub enum Request {
    Term,
    Kill,
    Pause,
    Resume,
    Stack(StackSignal),
}
