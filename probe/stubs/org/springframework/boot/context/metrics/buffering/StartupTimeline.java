package org.springframework.boot.context.metrics.buffering;

public abstract class StartupTimeline {}
