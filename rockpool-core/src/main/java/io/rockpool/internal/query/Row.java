package io.rockpool.internal.query;

import java.io.Serializable;
import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An unmodifiable row, in column order. The rows of one result share their index of labels. */
final class Row extends AbstractMap<String, Object> implements Serializable {
  private static final long serialVersionUID = 1;

  /** Maps each label to its position, and iterates in column order. */
  private final Map<String, Integer> index;

  private final @Nullable Object[] values;

  Row(Map<String, Integer> index, @Nullable Object[] values) {
    this.index = index;
    this.values = values;
  }

  @Override
  public @Nullable Object get(Object label) {
    Integer position = index.get(label);
    return position == null ? null : values[position];
  }

  @Override
  public boolean containsKey(Object label) {
    return index.containsKey(label);
  }

  @Override
  public Set<Entry<String, Object>> entrySet() {
    return new AbstractSet<>() {
      @Override
      public int size() {
        return values.length;
      }

      @Override
      public Iterator<Entry<String, Object>> iterator() {
        return index.keySet().stream().map(Row.this::entry).iterator();
      }
    };
  }

  private Entry<String, Object> entry(String label) {
    return new SimpleImmutableEntry<>(label, get(label));
  }
}
