package com.example.small;

import java.util.concurrent.Executor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/** A bean that is built on another thread. Needs Boot 3.4 or later. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnProperty(name = "small.scenario", havingValue = "background")
class BackgroundIndex {
  @Bean
  Executor bootstrapExecutor() {
    return new SimpleAsyncTaskExecutor("bootstrap-");
  }

  @Bean
  Object searchIndex() throws InterruptedException {
    Scenario.pause("index", 600);
    return new Object();
  }

  /** Does what {@code @Bean(bootstrap = BACKGROUND)} does, and still compiles on Boot 2.7. */
  @Bean
  static BeanFactoryPostProcessor inBackground() {
    return factory -> {
      BeanDefinition index = factory.getBeanDefinition("searchIndex");
      try {
        index.getClass().getMethod("setBackgroundInit", boolean.class).invoke(index, true);
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException("background beans need Boot 3.4", e);
      }
    };
  }
}
