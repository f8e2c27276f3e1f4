fetch('/echo?say=From+worker').then(response => response.text()).then(postMessage);
