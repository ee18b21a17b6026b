// Ways to lay out classes and modules as programs written for Node expect to find them.

// Older code inherits with `Parent.call(this)`, which a class refuses, so such types are functions with these members.
function extend(Type, Parent, members = {}) {
  if (Parent) {
    Object.setPrototypeOf(Type.prototype, Parent.prototype);
    Object.setPrototypeOf(Type, Parent);
  }
  for (const key of Reflect.ownKeys(members)) {
    const member = Object.getOwnPropertyDescriptor(members, key);
    Object.defineProperty(Type.prototype, key, { ...member, enumerable: "value" in member });
  }
  return Type;
}

const hide = (object, key, value) => Object.defineProperty(object, key, { value, writable: true, configurable: true });

// Each property is made when it is first read, and is an ordinary one from then on.
function defineLazily(object, makers, enumerable = true) {
  for (const [name, make] of Object.entries(makers)) {
    const settle = (target, value) => {
      Reflect.defineProperty(target, name, { value, writable: true, configurable: true, enumerable });
      return value;
    };
    Object.defineProperty(object, name, {
      enumerable,
      configurable: true,
      get: () => settle(object, make()),
      set(value) {
        settle(this ?? object, value);
      },
    });
  }
  return object;
}

// For `defineLazily`: these names, from that module.
const from = (source, names) =>
  Object.fromEntries(names.split(/\s+/).map((name) => [name, () => require(source)[name]]));

module.exports = { extend, hide, defineLazily, from };
