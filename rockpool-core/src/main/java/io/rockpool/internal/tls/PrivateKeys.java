package io.rockpool.internal.tls;

import static io.rockpool.internal.tls.Pem.invalid;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.interfaces.ECKey;
import java.security.interfaces.RSAKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Reads a client's private key in the forms that OpenSSL writes: PKCS#8, PKCS#1 and SEC1, each
 * plain or encrypted. The JDK does the cryptography, but reads only plain PKCS#8 by itself.
 */
final class PrivateKeys {
  private static final String WHAT = "the client key";
  private static final String CONVERT = "; convert it with openssl pkcs8 -topk8 -v2 aes256";

  /** A user's key must not be able to keep a thread busy for minutes. */
  private static final int MAX_ITERATIONS = 1_000_000;

  private static final int MAX_DEPTH = 20;

  // The object identifiers of RFC 8018, as Der.hex() gives them.
  private static final String PBES2 = "2a864886f70d01050d";
  private static final String PBKDF2 = "2a864886f70d01050c";
  private static final String HMAC = "2a864886f70d02";
  private static final Map<String, String> HASHES =
      Map.of("07", "SHA1", "08", "SHA224", "09", "SHA256", "0a", "SHA384", "0b", "SHA512");

  private static final List<BlockCipher> CIPHERS =
      List.of(
          new BlockCipher("AES-128-CBC", "608648016503040102", "AES", 16),
          new BlockCipher("AES-192-CBC", "608648016503040116", "AES", 24),
          new BlockCipher("AES-256-CBC", "60864801650304012a", "AES", 32),
          new BlockCipher("DES-EDE3-CBC", "2a864886f70d0307", "DESede", 24));

  private record BlockCipher(String openSslName, String oid, String javaName, int keyBytes) {
    static BlockCipher find(String nameOrOid) throws NoSuchAlgorithmException {
      return CIPHERS.stream()
          .filter(each -> each.openSslName.equals(nameOrOid) || each.oid.equals(nameOrOid))
          .findFirst()
          .orElseThrow(NoSuchAlgorithmException::new);
    }

    byte[] decrypt(byte[] key, byte[] iv, byte[] data) throws GeneralSecurityException {
      Cipher cipher = Cipher.getInstance(javaName + "/CBC/PKCS5Padding");
      cipher.init(
          Cipher.DECRYPT_MODE,
          new SecretKeySpec(key, 0, keyBytes, javaName),
          new IvParameterSpec(iv));
      return cipher.doFinal(data);
    }
  }

  private PrivateKeys() {}

  /** Reads the first key in PEM text or DER, and checks that it belongs to the certificate. */
  static PrivateKey read(String content, String password, PublicKey certified) throws SQLException {
    Pem block = Uploads.isBinary(content) ? null : Pem.privateKey(WHAT, content);
    if (block != null && block.label().startsWith("OPENSSH")) {
      throw invalid("the client key is an SSH key, not the key of a certificate");
    }
    Matcher header = Pem.DEK_INFO.matcher(block == null ? "" : block.body());
    boolean oldStyle = header.find();
    boolean encrypted = false;
    Der key;
    try {
      byte[] bytes = block == null ? Uploads.bytes(content) : block.bytes();
      // Only an encrypted PKCS#8 key has two parts, its scheme and its data.
      encrypted = oldStyle || Der.read(bytes).items().size() == 2;
      if (encrypted && password.isEmpty()) {
        throw invalid("the client key is encrypted, and no password was given for it");
      } else if (oldStyle) {
        byte[] iv = HexFormat.of().parseHex(header.group(2));
        bytes = decryptOldStyle(bytes, header.group(1), iv, password);
      } else if (encrypted) {
        checkIterations(WHAT, bytes);
        bytes = decryptPkcs8(bytes, password);
      }
      key = asPkcs8(Der.read(bytes), certified);
    } catch (NoSuchAlgorithmException e) {
      throw invalid("the client key is encrypted in a way that Java cannot read" + CONVERT);
    } catch (GeneralSecurityException | IOException | RuntimeException e) {
      throw invalid(
          encrypted ? "the password of the client key is wrong" : "the client key is damaged");
    }
    try {
      PrivateKey parsed =
          KeyFactory.getInstance(certified.getAlgorithm())
              .generatePrivate(new PKCS8EncodedKeySpec(key.encoded()));
      if (isPair(parsed, certified)) {
        return parsed;
      }
    } catch (NoSuchAlgorithmException e) {
      throw invalid("the client certificate is not for an RSA, EC or EdDSA key");
    } catch (GeneralSecurityException | RuntimeException e) {
      // The key is of another kind than the certificate's, which the message below covers.
    }
    throw invalid(
        "the client key does not belong to the client certificate, which must come first in its text");
  }

  /** PKCS#1 and SEC1 keys do not name their algorithm, so it is taken from the certificate. */
  private static Der asPkcs8(Der key, PublicKey certified) throws InvalidKeyException {
    if (key.tag != Der.SEQUENCE || key.item(0).tag != Der.INTEGER) {
      throw new InvalidKeyException();
    }
    if (key.item(1).tag == Der.SEQUENCE) {
      return key;
    }
    Der algorithm = Der.read(certified.getEncoded()).item(0);
    return Der.sequence(
        new Der(Der.INTEGER, new byte[1]), algorithm, new Der(Der.OCTET_STRING, key.encoded()));
  }

  private static boolean isPair(PrivateKey key, PublicKey certified)
      throws GeneralSecurityException {
    if (key instanceof RSAKey ours && certified instanceof RSAKey theirs) {
      return ours.getModulus().equals(theirs.getModulus());
    }
    Signature signature =
        Signature.getInstance(key instanceof ECKey ? "SHA256withECDSA" : key.getAlgorithm());
    signature.initSign(key);
    signature.update((byte) 0);
    byte[] signed = signature.sign();
    signature.initVerify(certified);
    signature.update((byte) 0);
    return signature.verify(signed);
  }

  /** OpenSSL's traditional format derives its key by repeating MD5 over the password and a salt. */
  private static byte[] decryptOldStyle(byte[] data, String cipher, byte[] iv, String password)
      throws GeneralSecurityException {
    MessageDigest md5 = MessageDigest.getInstance("MD5");
    ByteBuffer key = ByteBuffer.allocate(32);
    for (byte[] last = {}; key.hasRemaining(); key.put(last)) {
      md5.update(last);
      md5.update(password.getBytes(UTF_8));
      last = md5.digest(Arrays.copyOf(iv, 8));
    }
    return BlockCipher.find(cipher).decrypt(key.array(), iv, data);
  }

  private static byte[] decryptPkcs8(byte[] bytes, String password)
      throws GeneralSecurityException, IOException {
    Der info = Der.read(bytes);
    Der parameters = info.item(0).item(1);
    if (!info.item(0).item(0).hex().equals(PBES2)) {
      EncryptedPrivateKeyInfo older = new EncryptedPrivateKeyInfo(bytes);
      Cipher cipher = Cipher.getInstance(older.getAlgName());
      cipher.init(
          Cipher.DECRYPT_MODE,
          SecretKeyFactory.getInstance(older.getAlgName())
              .generateSecret(new PBEKeySpec(password.toCharArray())),
          older.getAlgParameters());
      return cipher.doFinal(older.getEncryptedData());
    }
    // Java 17 reads only some kinds of PBES2, and only with passwords in ASCII.
    if (!parameters.item(0).item(0).hex().equals(PBKDF2)) {
      throw new NoSuchAlgorithmException();
    }
    List<Der> derivation = parameters.item(0).item(1).items();
    Der last = derivation.get(derivation.size() - 1);
    String hash =
        last.tag == Der.SEQUENCE ? HASHES.get(last.item(0).hex().replace(HMAC, "")) : "SHA1";
    BlockCipher cipher = BlockCipher.find(parameters.item(1).item(0).hex());
    PBEKeySpec spec =
        new PBEKeySpec(
            password.toCharArray(),
            derivation.get(0).content,
            new BigInteger(1, derivation.get(1).content).intValueExact(),
            8 * cipher.keyBytes());
    byte[] key =
        SecretKeyFactory.getInstance("PBKDF2WithHmac" + hash).generateSecret(spec).getEncoded();
    return cipher.decrypt(key, parameters.item(1).item(1).content, info.item(1).content);
  }

  static void checkIterations(String what, byte[] encrypted) throws SQLException {
    long iterations;
    try {
      iterations = Der.read(encrypted).iterations(MAX_DEPTH);
    } catch (RuntimeException e) {
      throw invalid(what + " is damaged");
    }
    if (iterations > MAX_ITERATIONS) {
      throw invalid(what + " is encrypted with over 1,000,000 iterations; export it with fewer");
    }
  }
}
