//! A program that is watched from outside, or tells of itself with marks.

use super::interface::Runtime;
use super::words::Words;
use crate::model::{Environment, Run};

pub struct Other;

impl Runtime for Other {
    fn words(&self) -> &'static Words {
        &Words::OTHER
    }

    fn recognises(&self, _: &Run, _: &Environment) -> bool {
        true
    }
}
