package com.example.small;

import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Beans that no other needs. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnProperty(name = "small.scenario", havingValue = "idle")
class Idle {
  @Bean
  Object firstIndex(Facade facade) throws InterruptedException {
    Scenario.pause("index", 0);
    return new Object();
  }

  @Bean
  Object secondIndex() throws InterruptedException {
    Scenario.pause("index", 0);
    return new Object();
  }

  /** Its condition comes out otherwise while Spring's AOT code is made. */
  @Bean
  @ConditionalOnProperty(name = "spring.aot.processing", havingValue = "no", matchIfMissing = true)
  Object fickle() {
    return new Object();
  }
}
