package com.example.shop;

import io.micronaut.runtime.Micronaut;

/** What the jar starts. */
public class Shop {
  public static void main(String[] args) {
    Micronaut.run(Shop.class, args);
  }
}
