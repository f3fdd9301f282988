// biome-ignore lint/suspicious/noExplicitAny: the methods belong to whichever version of Playwright the project has
type Any = any;

type Wrapper<Self> = (self: Self, args: Any[], original: (...args: Any[]) => Promise<Any>) => Promise<unknown>;

const wrapped = new WeakMap<object, Set<string>>();

/** Puts `wrapper` around a method, once. A method that this version of Playwright lacks is left out. */
export function wrapMethod<Self>(owner: object, name: string, wrapper: Wrapper<Self>): void {
  const original = Reflect.get(owner, name);
  const names = wrapped.get(owner) ?? new Set();
  if (typeof original !== "function" || names.has(name)) return;
  wrapped.set(owner, names.add(name));
  Reflect.set(owner, name, function (this: Self, ...args: unknown[]) {
    return wrapper(this, args, (...given) => original.apply(this, given));
  });
}

/** The same, for every object of the example's class. */
export function wrapClass<Self extends object>(example: Self, name: string, wrapper: Wrapper<Self>): void {
  wrapMethod(Object.getPrototypeOf(example), name, wrapper);
}
