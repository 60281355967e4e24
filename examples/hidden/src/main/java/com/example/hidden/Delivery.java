package com.example.hidden;

import org.springframework.stereotype.Component;

/** It pays for {@link Postcodes}. */
@Component
class Delivery {
  final Postcodes postcodes = new Postcodes();
}
