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

  /** From label to position, in column order. */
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
        Iterator<Entry<String, Integer>> columns = index.entrySet().iterator();
        return new Iterator<>() {
          @Override
          public boolean hasNext() {
            return columns.hasNext();
          }

          @Override
          public Entry<String, Object> next() {
            Entry<String, Integer> column = columns.next();
            return new SimpleImmutableEntry<>(column.getKey(), values[column.getValue()]);
          }
        };
      }
    };
  }
}
