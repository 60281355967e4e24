package com.example.shop;

import io.micronaut.context.event.StartupEvent;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Get;
import io.micronaut.runtime.event.annotation.EventListener;

/** It computes for 700 ms by the clock as the service starts. */
@Controller("/tariffs")
public class Tariffs {
  private long checksum;

  @EventListener
  void warm(StartupEvent event) {
    long end = System.nanoTime() + 700_000_000L;
    while (System.nanoTime() < end) {
      checksum = 31 * checksum + Long.toString(checksum).hashCode();
    }
  }

  @Get
  public long checksum() {
    return checksum;
  }
}
