package com.example.small;

import org.springframework.stereotype.Component;

/** Cheap, and created first, so the slow bean is built inside it. */
@Component
class Facade {
  Facade(SlowBean slowBean) {}
}
