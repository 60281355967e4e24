//! What happens in Spring's own steps, for someone who does not know their names.

const MEANINGS: [(&str, &str); 16] = [
    ("spring.boot.application.starting", "starting its listeners and logging"),
    ("spring.boot.application.environment-prepared", "reading properties and profiles"),
    ("spring.boot.application.context-prepared", "running the context's initializers"),
    ("spring.boot.application.context-loaded", "loading the main class"),
    ("spring.boot.application.started", "listeners of the started event"),
    ("spring.boot.application.ready", "listeners of the ready event"),
    ("spring.boot.application.running", "listeners of the ready event"),
    ("spring.boot.webserver.create", "creating the web server"),
    ("spring.context.refresh", "between the beans, and their lifecycle"),
    ("spring.context.beans.post-process", "preparing the post-processors"),
    ("spring.context.config-classes.parse", "scanning and reading configuration"),
    ("spring.context.config-classes.enhance", "making proxies of configuration classes"),
    ("spring.context.base-packages.scan", "scanning packages"),
    ("spring.data.repository.scanning", "scanning for repositories"),
    ("spring.data.repository.init", "creating a repository"),
    ("spring.beans.smart-initialize", "callbacks after all singletons"),
];

pub fn of_step(name: &str) -> Option<&'static str> {
    MEANINGS.iter().find(|it| it.0 == name).map(|it| it.1)
}
