// Gives a page a clock that starts at the capture's time, and random numbers that are the same in every replay.
// The clock moves only by what the page waits for, so that it reads the same however fast the machine is.
(start, seed) => {
  const key = Symbol.for('befund.clock');
  if (globalThis[key]) return;
  Object.defineProperty(globalThis, key, { value: true });
  const wrap = (owner, name, apply) => { if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply }); };

  const RealDate = Date;
  let elapsed = 0, reads = 0;
  const now = () => {
    if (++reads % 1000 === 0) elapsed++; // A loop that waits for the clock must end.
    return start + elapsed;
  };
  const after = (delay, handler) => {
    let due = elapsed;
    return typeof handler !== 'function' ? handler : function (...args) {
      elapsed = Math.max(elapsed, (due += delay));
      return Reflect.apply(handler, this, args);
    };
  };
  for (const name of ['setTimeout', 'setInterval']) {
    wrap(globalThis, name, (set, self, [handler, delay, ...args]) =>
      Reflect.apply(set, self, [after(Math.max(Math.ceil(delay) || 0, 0), handler), delay, ...args]));
  }
  wrap(globalThis, 'requestAnimationFrame', (request, self, [handler]) => Reflect.apply(request, self, [after(16, handler)]));

  wrap(RealDate, 'now', now);
  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (target, args, kind) => Reflect.construct(target, args.length ? args : [now()], kind),
  });
  const formats = Intl.DateTimeFormat.prototype, format = Object.getOwnPropertyDescriptor(formats, 'format').get;
  Object.defineProperty(formats, 'format', { get() { return (date = now()) => format.call(this)(date); } });
  wrap(formats, 'formatToParts', (parts, self, [date = now()]) => parts.call(self, date));
  if (globalThis.Temporal) {
    const zoned = (zone = Temporal.Now.timeZoneId()) => Temporal.Now.instant().toZonedDateTimeISO(zone);
    Object.assign(Temporal.Now, {
      instant: () => Temporal.Instant.fromEpochMilliseconds(now()),
      zonedDateTimeISO: zoned,
      plainDateTimeISO: zone => zoned(zone).toPlainDateTime(),
      plainDateISO: zone => zoned(zone).toPlainDate(),
      plainTimeISO: zone => zoned(zone).toPlainTime(),
    });
  }

  // The browser judges a cookie's expiry by the real clock.
  const cookie = globalThis.Document && Object.getOwnPropertyDescriptor(Document.prototype, 'cookie');
  if (cookie) {
    const unexpired = line => String(line).replace(/;\s*expires=([^;]*)/i, (all, date) => (RealDate.parse(date) > now() ? '' : all));
    Object.defineProperty(Document.prototype, 'cookie', { ...cookie, set(line) { cookie.set.call(this, unexpired(line)); } });
  }

  // A counter, scrambled by multiplying and shifting.
  let counter = seed;
  const next = () => {
    let x = (counter = (counter + 0x9e3779b9) | 0);
    x = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
    x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
    return (x ^ (x >>> 16)) >>> 0;
  };
  wrap(Math, 'random', () => (next() * 2 ** 21 + (next() >>> 11)) / 2 ** 53);
  wrap(globalThis.Crypto?.prototype, 'getRandomValues', (fill, self, [array]) => {
    fill.call(self, array); // It throws where the real one would.
    new Uint8Array(array.buffer, array.byteOffset, array.byteLength).forEach((_, i, bytes) => { bytes[i] = next(); });
    return array;
  });
  wrap(globalThis.Crypto?.prototype, 'randomUUID', () =>
    'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx'.replace(/[xy]/g, c => (c === 'x' ? next() % 16 : 8 + (next() % 4)).toString(16)));
}
