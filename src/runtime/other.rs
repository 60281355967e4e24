//! A program that is watched from outside, or tells of itself with marks.

use super::interface::Runtime;
use super::words::Words;

pub struct Other;

impl Runtime for Other {
    fn words(&self) -> &'static Words {
        &Words::OTHER
    }
}
