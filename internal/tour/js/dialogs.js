// Runs in the page's own world. It breaks a loop of dialogs once the visit has been ended for it, since the browser
// takes many seconds to stop such a script from outside.
limit => {
  let raised = 0;
  for (const name of ['alert', 'confirm', 'prompt'].filter(name => globalThis[name])) {
    globalThis[name] = new Proxy(globalThis[name], {
      apply(raise, self, args) {
        if (raised++ > limit) throw new Error('too many dialogs');
        return Reflect.apply(raise, self, args);
      },
    });
  }
}
