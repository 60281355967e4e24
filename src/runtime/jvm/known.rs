//! The libraries that people know by one name.

use super::classes::is_within;

/// By package, since a shaded jar and a JFR recording have nothing else. The first that fits counts.
const KNOWN: [(&str, &[&str]); 35] = [
    ("Actuator", &["org.springframework.boot.actuate", "org.springframework.boot.health"]),
    ("Spring Boot", &["org.springframework.boot"]),
    ("Spring Data REST", &["org.springframework.data.rest"]),
    ("Spring Data", &["org.springframework.data"]),
    ("Spring Security", &["org.springframework.security"]),
    ("Spring Cloud", &["org.springframework.cloud"]),
    ("Spring Batch", &["org.springframework.batch"]),
    ("Spring Integration", &["org.springframework.integration"]),
    ("Spring Session", &["org.springframework.session"]),
    ("Spring AI", &["org.springframework.ai"]),
    ("Kafka", &["org.springframework.kafka", "org.apache.kafka"]),
    ("RabbitMQ", &["org.springframework.amqp", "com.rabbitmq"]),
    ("Spring Framework", &["org.springframework", "org.aopalliance"]),
    ("Hibernate Validator", &["org.hibernate.validator"]),
    ("Hibernate", &["org.hibernate"]),
    (
        "Tomcat",
        &[
            "org.apache.catalina",
            "org.apache.coyote",
            "org.apache.tomcat",
            "org.apache.juli",
            "org.apache.el",
        ],
    ),
    ("Jetty", &["org.eclipse.jetty"]),
    ("Undertow", &["io.undertow"]),
    ("Netty", &["io.netty"]),
    ("Reactor", &["reactor"]),
    ("Jackson", &["com.fasterxml.jackson", "tools.jackson"]),
    ("Logback", &["ch.qos.logback"]),
    ("Log4j", &["org.apache.logging"]),
    ("Micrometer", &["io.micrometer"]),
    ("OpenTelemetry", &["io.opentelemetry"]),
    ("AspectJ", &["org.aspectj"]),
    ("Flyway", &["org.flywaydb"]),
    ("AWS SDK", &["software.amazon", "com.amazonaws"]),
    ("gRPC", &["io.grpc"]),
    ("Quarkus", &["io.quarkus"]),
    ("Micronaut", &["io.micronaut"]),
    ("Vert.x", &["io.vertx"]),
    ("SmallRye", &["io.smallrye"]),
    ("RESTEasy", &["org.jboss.resteasy"]),
    ("JBoss Logging", &["org.jboss.logging", "org.jboss.logmanager"]),
];

pub fn known(package: &str) -> Option<&'static str> {
    let holds = |outer: &&str| is_within(package, outer);
    KNOWN.iter().find(|(_, packages)| packages.iter().any(holds)).map(|(name, _)| *name)
}
