create sequence item_seq increment 50;
create table item (id bigint primary key, name text, parent_id bigint references item);
