package org.springframework.boot;

public enum WebApplicationType {}
