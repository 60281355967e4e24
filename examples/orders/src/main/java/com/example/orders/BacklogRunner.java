package com.example.orders;

import java.time.Duration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.stereotype.Component;

/** Planted cost: a wait in a runner, which Spring's "Started in" line leaves out. */
@Component
class BacklogRunner implements ApplicationRunner {
  private final Duration delay;

  BacklogRunner(@Value("${orders.backlog-delay:300ms}") Duration delay) {
    this.delay = delay;
  }

  @Override
  public void run(ApplicationArguments args) throws InterruptedException {
    Thread.sleep(delay.toMillis());
  }
}
