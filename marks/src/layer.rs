//! Turns the spans of the `tracing` crate into steps.

use std::cell::RefCell;

use tracing_core::Subscriber;
use tracing_core::span::Id;
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use crate::{RECORDER, Span};

thread_local! {
    static ENTERED: RefCell<Vec<(Id, Span)>> = const { RefCell::new(Vec::new()) };
}

/// A layer that records a [`span`](crate::span) each time that a `tracing` span is entered, until
/// [`ready`](crate::ready).
///
/// A future's span is entered at each poll, and each counts against the cap. `with_filter` narrows
/// the layer to the spans that matter.
///
/// ```
/// use tracing_subscriber::prelude::*;
///
/// tracing_subscriber::registry().with(coldstart_marks::layer()).init();
/// tracing::info_span!("config read").in_scope(|| ());
/// assert_eq!(coldstart_marks::timeline().rows.last().unwrap().name, "config read");
/// ```
pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>() -> impl Layer<S> {
    Steps
}

struct Steps;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Steps {
    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        if RECORDER.is_ready() {
            return;
        }
        let span = context.metadata(id).map(|metadata| crate::span(metadata.name()));
        if let Some(span) = span.filter(|span| span.0.is_some()) {
            let _ = ENTERED.try_with(|entered| entered.borrow_mut().push((id.clone(), span)));
        }
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        // It ends after the borrow has, because its trace line may come back into this layer.
        let _ended = ENTERED.try_with(|entered| {
            let mut entered = entered.borrow_mut();
            let innermost = entered.iter().rposition(|(entered, _)| entered == id)?;
            Some(entered.remove(innermost))
        });
    }
}
