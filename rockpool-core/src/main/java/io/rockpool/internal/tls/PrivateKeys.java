package io.rockpool.internal.tls;

import static io.rockpool.internal.tls.Pem.invalid;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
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
import java.util.regex.Pattern;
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
  private static final String CONVERT = "; convert it with openssl pkcs8 -topk8 -v2 aes256";

  /** A user's key must not be able to keep a thread busy for minutes. */
  private static final int MAX_ITERATIONS = 1_000_000;

  private static final Pattern DEK_INFO =
      Pattern.compile("DEK-Info: *+([A-Z0-9-]{1,20}), *+(\\p{XDigit}{16,32})");

  // The object identifiers of RFC 8018, as Der.hex() gives them.
  private static final String PBES2 = "2a864886f70d01050d";
  private static final String PBKDF2 = "2a864886f70d01050c";
  private static final Map<String, String> HASHES =
      Map.of(
          "2a864886f70d0207",
          "SHA1",
          "2a864886f70d0208",
          "SHA224",
          "2a864886f70d0209",
          "SHA256",
          "2a864886f70d020a",
          "SHA384",
          "2a864886f70d020b",
          "SHA512");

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

  /** Reads the first key in the text, and checks that it belongs to the certificate. */
  static PrivateKey fromPem(String text, String password, PublicKey certified) throws SQLException {
    Pem block =
        Pem.blocks("the client key", text).stream()
            .filter(each -> each.label().endsWith("PRIVATE KEY"))
            .findFirst()
            .orElseThrow(
                () -> invalid("the client key has no PRIVATE KEY block; is it the certificate?"));
    if (block.label().startsWith("OPENSSH")) {
      throw invalid("the client key is an SSH key, not the key of a certificate");
    }
    Matcher header = DEK_INFO.matcher(block.body());
    boolean oldStyle = header.find();
    boolean encrypted = oldStyle || block.label().startsWith("ENCRYPTED");
    return read(
        encrypted,
        password,
        certified,
        () -> {
          byte[] bytes = Pem.decode(block.body().substring(oldStyle ? header.end() : 0));
          if (oldStyle) {
            return decryptOldStyle(
                bytes, header.group(1), HexFormat.of().parseHex(header.group(2)), password);
          }
          return encrypted ? decryptPkcs8(bytes, password) : bytes;
        });
  }

  private interface KeyBytes {
    byte[] get() throws GeneralSecurityException, IOException, SQLException;
  }

  private static PrivateKey read(
      boolean encrypted, String password, PublicKey certified, KeyBytes bytes) throws SQLException {
    if (encrypted && password.isEmpty()) {
      throw invalid("the client key is encrypted, and no password was given for it");
    }
    Der key;
    try {
      key = asPkcs8(Der.read(bytes.get()), certified);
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
      throws GeneralSecurityException, IOException, SQLException {
    Der info = Der.read(bytes);
    Der parameters = info.item(0).item(1);
    if (!info.item(0).item(0).hex().equals(PBES2)) {
      checkedIterations(parameters.item(1));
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
    String hash = last.tag == Der.SEQUENCE ? HASHES.get(last.item(0).hex()) : "SHA1";
    BlockCipher cipher = BlockCipher.find(parameters.item(1).item(0).hex());
    PBEKeySpec spec =
        new PBEKeySpec(
            password.toCharArray(),
            derivation.get(0).content,
            checkedIterations(derivation.get(1)),
            8 * cipher.keyBytes());
    byte[] key =
        SecretKeyFactory.getInstance("PBKDF2WithHmac" + hash).generateSecret(spec).getEncoded();
    return cipher.decrypt(key, parameters.item(1).item(1).content, info.item(1).content);
  }

  @CanIgnoreReturnValue
  private static int checkedIterations(Der count) throws SQLException {
    BigInteger iterations = new BigInteger(1, count.content);
    if (iterations.compareTo(BigInteger.valueOf(MAX_ITERATIONS)) > 0) {
      throw invalid("the client key is encrypted with over 1,000,000 iterations" + CONVERT);
    }
    return iterations.intValue();
  }
}
