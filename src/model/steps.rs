//! The steps of one run.

use std::borrow::Cow;
use std::ops::Index;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize, Serializer};

use super::Nanos;
use super::texts::{Text, Texts};

pub(super) const NO_PARENT: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepKind {
    /// One that the program has marked itself.
    Span,
    /// The creation of a bean, whose name is its label.
    Bean,
    /// The loading of a module, or a package's `init`, whose name is its label.
    Module,
    /// Any other of a runtime's or a framework's.
    Framework,
    /// A process on the critical path, whose command is its label, or a step inside one that is not the program.
    Process,
}

/// A named span on one thread. Its texts are in the [`Steps`] that hold it.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub start: Nanos,
    pub end: Nanos,
    /// It had not ended when the run did, and so ends with the run.
    pub open: bool,
    pub kind: StepKind,
    pub(super) thread: u32,
    pub(super) parent: u32,
    pub(super) name: Text,
    pub(super) label: Text,
    pub(super) first_tag: u32,
    pub(super) tag_count: u32,
}

impl Step {
    pub fn total(&self) -> Nanos {
        self.end - self.start
    }

    /// Always less than the step's own index.
    pub fn parent(&self) -> Option<usize> {
        (self.parent != NO_PARENT).then_some(self.parent as usize)
    }

    /// An index into [`Steps::threads`].
    pub fn thread(&self) -> usize {
        self.thread as usize
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Thread {
    pub name: String,
    /// It ran beside the start-up thread, so its time is no part of the total.
    pub background: bool,
}

impl Thread {
    /// The name of the one that lines without a time are on.
    pub const UNTIMED: &str = "script";

    /// The one thread of a source that names none.
    pub fn only() -> Self {
        Self { name: "main".to_owned(), background: false }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct TagText {
    pub step: u32,
    pub key: Text,
    pub value: Text,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tag<'a> {
    #[serde(borrow)]
    pub key: Cow<'a, str>,
    #[serde(borrow)]
    pub value: Cow<'a, str>,
}

/// Steps in the order in which they began, all inside their run. Only
/// [`StepsBuilder`](super::StepsBuilder) makes them, so the parents always form a forest.
#[derive(Clone, Debug, Default)]
pub struct Steps {
    pub(super) steps: Vec<Step>,
    pub(super) tags: Vec<TagText>,
    pub(super) threads: Vec<Thread>,
    pub(super) texts: Texts,
}

impl Steps {
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Step> {
        self.steps.iter()
    }

    pub fn threads(&self) -> &[Thread] {
        &self.threads
    }

    pub fn is_background(&self, step: &Step) -> bool {
        self.threads[step.thread()].background
    }

    pub fn name(&self, step: &Step) -> &str {
        self.texts.get(step.name)
    }

    /// What its runtime calls it, such as a bean's name, and else its name.
    pub fn label(&self, step: &Step) -> &str {
        self.texts.get(step.label)
    }

    pub fn tags(&self, step: &Step) -> impl Iterator<Item = Tag<'_>> {
        self.tag_texts(step).iter().map(|tag| Tag {
            key: self.texts.get(tag.key).into(),
            value: self.texts.get(tag.value).into(),
        })
    }

    pub fn tag(&self, step: &Step, key: &str) -> Option<&str> {
        let tag = self.tag_texts(step).iter().find(|tag| self.texts.get(tag.key) == key);
        tag.map(|tag| self.texts.get(tag.value))
    }

    /// The latest of the start-up thread's that never ended.
    pub fn last_open(&self, counts: impl Fn(&Step) -> bool) -> Option<usize> {
        self.iter().rposition(|step| step.open && !self.is_background(step) && counts(step))
    }

    fn tag_texts(&self, step: &Step) -> &[TagText] {
        &self.tags[step.first_tag as usize..][..step.tag_count as usize]
    }
}

impl Index<usize> for Steps {
    type Output = Step;
    fn index(&self, index: usize) -> &Step {
        &self.steps[index]
    }
}

/// A step as a recording stores it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StoredStep<'a> {
    pub id: i64,
    pub parent: Option<i64>,
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    /// An index into the run's `threads`.
    pub thread: usize,
    pub open: bool,
    pub start_ns: Nanos,
    pub total_ns: Nanos,
    #[serde(borrow)]
    pub tags: Vec<Tag<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Stored<'a, S> {
    threads: &'a [Thread],
    steps: S,
}

struct OneByOne<'a>(&'a Steps);

impl Serialize for OneByOne<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let steps = self.0;
        serializer.collect_seq(steps.iter().zip(0..).map(|(step, id)| StoredStep {
            id,
            parent: step.parent().map(|parent| parent as i64),
            name: steps.name(step).into(),
            thread: step.thread(),
            open: step.open,
            start_ns: step.start,
            total_ns: step.total(),
            tags: steps.tags(step).collect(),
        }))
    }
}

impl Serialize for Steps {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored { threads: &self.threads, steps: OneByOne(self) }.serialize(serializer)
    }
}

impl JsonSchema for Steps {
    fn schema_name() -> Cow<'static, str> {
        "Steps".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Stored::<Vec<StoredStep>>::json_schema(generator)
    }
}
