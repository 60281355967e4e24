package com.example.small;

import org.springframework.boot.CommandLineRunner;
import org.springframework.stereotype.Component;

@Component
class Runner implements CommandLineRunner {
  @Override
  public void run(String... args) throws InterruptedException {
    Scenario.pause("runner", 0);
  }
}
