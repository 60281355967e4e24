//! The names that Spring gives its steps and tags.

pub const STEP_PREFIX: &str = "spring.";
pub const STARTING: &str = "spring.boot.application.starting";
pub const ENVIRONMENT_PREPARED: &str = "spring.boot.application.environment-prepared";
pub const CONTEXT_LOADED: &str = "spring.boot.application.context-loaded";
pub const STARTED: &str = "spring.boot.application.started";
pub const FAILED: &str = "spring.boot.application.failed";
pub const REFRESH: &str = "spring.context.refresh";
pub const POST_PROCESS: &str = "spring.context.beans.post-process";

pub const BEAN_NAME: &str = "beanName";
pub const BEAN_TYPE: &str = "beanType";
pub const POST_PROCESSOR: &str = "postProcessor";
pub const REPOSITORY: &str = "repository";
pub const EXCEPTION: &str = "exception";
pub const MESSAGE: &str = "message";
pub const MAIN_CLASS: &str = "mainApplicationClass";

const LAMBDA: &str = "$$Lambda";

/// Boot 2.4 and 2.5 call the step `running`.
pub fn is_ready_step(name: &str) -> bool {
    matches!(name, "spring.boot.application.ready" | "spring.boot.application.running")
}

/// The class in a tag such as `class a.B`, `interface a.B`, `a.B@1f2e` or `a.B$$Lambda/0x7f@1f2e`.
pub fn class_in(tag: &str) -> &str {
    let class =
        ["class ", "interface "].iter().find_map(|word| tag.strip_prefix(word)).unwrap_or(tag);
    let class = match class.rsplit_once('@') {
        Some((class, hash)) if hash.bytes().all(|b| b.is_ascii_hexdigit()) => class,
        _ => class,
    };
    if !class.contains('$') {
        return class;
    }
    // A lambda is not the class that it is written in, which may be a bean of that very name.
    let Some(at) = class.find("$$") else { return class };
    &class[..if class[at..].starts_with(LAMBDA) { at + LAMBDA.len() } else { at }]
}
