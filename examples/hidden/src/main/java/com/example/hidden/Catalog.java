package com.example.hidden;

import java.util.concurrent.CompletableFuture;
import org.springframework.stereotype.Component;

/** It waits for a future, which {@link Crawler} completes on another thread. */
@Component
class Catalog {
  final int pages = CompletableFuture.supplyAsync(Crawler::crawl).join();
}
