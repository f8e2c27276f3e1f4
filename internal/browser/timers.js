// Keeps count of the page's short timers, so that befund can wait for what they start instead of sleeping.
// The timers themselves fire as they would have.
(() => {
  const key = Symbol.for('befund.due');
  if (globalThis[key] || !globalThis.setTimeout) return;
  const short = 2000; // ms; browser.shortTimer is the same
  const chainLimit = 2600; // A chain of timers longer than this is a clock or a poll.
  const now = performance.now.bind(performance);
  const due = new Map();
  let chainStart;

  for (const name of ['setTimeout', 'setInterval']) {
    globalThis[name] = new Proxy(globalThis[name], {
      apply(set, self, [handler, delay, ...args]) {
        const start = chainStart ?? now();
        const wait = Math.max(Number(delay) || 0, 0);
        const run = typeof handler !== 'function' ? handler : function (...given) {
          due.delete(id);
          chainStart = start;
          try { return Reflect.apply(handler, this, given); } finally { chainStart = undefined; }
        };
        const id = Reflect.apply(set, self, [run, delay, ...args]);
        if (wait <= short && now() + wait - start <= chainLimit) due.set(id, now() + wait);
        return id;
      },
    });
  }
  for (const name of ['clearTimeout', 'clearInterval']) {
    globalThis[name] = new Proxy(globalThis[name], {
      apply(clear, self, args) {
        due.delete(args[0]);
        return Reflect.apply(clear, self, args);
      },
    });
  }

  // Returns the milliseconds until the next short timer fires or animation ends, and 0 if there is none.
  Object.defineProperty(globalThis, key, {
    value() {
      let next = Infinity;
      for (const [id, time] of due) {
        if (now() - time > short) due.delete(id); // Its handler was a string, or it was cleared from elsewhere.
        else next = Math.min(next, Math.max(time - now(), 1));
      }
      for (const animation of globalThis.document?.getAnimations() ?? []) {
        const left = animation.effect?.getComputedTiming().endTime - animation.currentTime;
        if (animation.playState === 'running' && left > 0 && left <= short) next = Math.min(next, left);
      }
      return next === Infinity ? 0 : next;
    },
  });
})();
