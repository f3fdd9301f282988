/** Small schemas with old rows, and the writes of their sound apps. */

export const forum = (counter = "comments_count", counted = "not deleted") => `
  create table posts (id serial primary key, title text, ${counter} int not null default 0);
  create table comments (id serial primary key, post_id int references posts, deleted boolean default false, state text default 'live');
  insert into posts (title) select 'Post ' || i from generate_series(1, 12) i;
  insert into comments (post_id, deleted) select 1 + i * i % 11, ${counted === "true" ? "false" : "i % 5 = 0"} from generate_series(1, 50) i;
  update posts p set ${counter} = (select count(*) from comments where post_id = p.id and ${counted});`;
export const reply = (post = 2) => `insert into comments (post_id) values (${post})`;
export const bump = (by = 1, counter = "comments_count", post = 2) =>
  `update posts set ${counter} = ${counter} + ${by} where id = ${post}`;
export const COMMENT = `${reply()}; ${bump()}`;

export const STORE = `
  create table products (id serial primary key, price int, stock int);
  create table orders (id serial primary key, state text, items int, discount int, total int);
  create table lines (id serial primary key, order_id int references orders, product_id int references products, quantity int, paid int);
  create table payments (id serial primary key, order_id int references orders, amount int, outcome text default 'ok');
  insert into products (price, stock) select 300 + i * 175, 40 + i * 3 from generate_series(1, 6) i;
  insert into orders (state, discount) select 'paid', i % 3 * 100 from generate_series(1, 14) i;
  insert into lines (order_id, product_id, quantity, paid)
    select o.id, p.id, 1 + (o.id + p.id) % 3, price from orders o join products p on p.id in (1 + o.id % 6, 1 + o.id * 3 % 5);
  update orders o set items = (select sum(quantity * paid) from lines where order_id = o.id);
  update orders set total = items - discount;
  insert into payments (order_id, amount) select id, total from orders;`;
export const RETOTAL =
  "update orders set items = s.n, total = s.n - discount from (select sum(quantity * paid) n from lines where order_id = 15) s where id = 15";
export const line = (product: number, quantity: number) =>
  `insert into lines (order_id, product_id, quantity, paid) select 15, id, ${quantity}, price from products where id = ${product}`;
export const take = (product: number, quantity: number) =>
  `update products set stock = stock - ${quantity} where id = ${product} and stock >= ${quantity}`;
export const PAY = "insert into payments (order_id, amount) select id, total from orders where id = 15";
export const FILL_CART = [
  `insert into orders (state, items, discount, total) values ('cart', 0, 0, 0); ${line(1, 2)}; ${take(1, 2)}; ${RETOTAL}`,
  `${line(2, 3)}; ${take(2, 3)}; ${RETOTAL}`,
  `update orders set discount = 200 where id = 15; ${RETOTAL}`,
];
export const CHECKOUT = [...FILL_CART, `${PAY}; update orders set state = 'paid' where id = 15`];

export const BANK = `
  create table accounts (id serial primary key, balance int);
  insert into accounts (balance) values (100000);`;
export const credit = (account: number, amount: number) =>
  `update accounts set balance = balance + ${amount} where id = ${account}`;
export const TRANSFER = [
  "insert into accounts (balance) values (100000)",
  credit(2, 700),
  `${credit(2, -2500)}; ${credit(1, 2500)}`,
];

export const NOTICES = `
  create table topics (id serial primary key, title text);
  create table notes (id serial primary key, body text);
  create table notices (id serial primary key, sort text, target int);
  insert into topics (title) select 'Topic ' || i from generate_series(1, 8) i;
  insert into notes (body) select 'Note ' || i from generate_series(1, 30) i;
  insert into notices (sort, target) select 'A', id from topics union all select 'B', id from notes;`;
export const NOTICED = [
  "insert into topics (title) values ('New one'); insert into notices (sort, target) values ('A', 9)",
  "insert into notes (body) values ('New one'), ('New two'); insert into notices (sort, target) values ('B', 31), ('B', 32)",
];
export const CLEAN_UP = "delete from notes where id = 31; delete from notices where sort = 'B' and target = 31";
