package com.example.shop;

import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;

/** It computes for 700 ms by the clock as the service starts. */
@Path("/tariffs")
public class Tariffs {
  private long checksum;

  void warm(@Observes StartupEvent event) {
    long end = System.nanoTime() + 700_000_000L;
    while (System.nanoTime() < end) {
      checksum = 31 * checksum + Long.toString(checksum).hashCode();
    }
  }

  @GET
  public long checksum() {
    return checksum;
  }
}
