package com.example.orders;

import java.security.GeneralSecurityException;
import javax.crypto.SecretKey;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** Planted cost: computation, a key derived with many rounds. */
@Component
class KeystoreLoader {
  private final SecretKey key;

  KeystoreLoader(@Value("${orders.keystore-rounds:200000}") int rounds)
      throws GeneralSecurityException {
    PBEKeySpec spec = new PBEKeySpec("example".toCharArray(), new byte[16], rounds, 256);
    key = SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256").generateSecret(spec);
  }

  SecretKey key() {
    return key;
  }
}
