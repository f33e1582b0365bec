// Loaded into each Node process under Wine, and not on Windows.

// Wine refuses Node's TCP keep-alive options, which fails every connection of `fetch` and npm.
process.binding('tcp_wrap').TCP.prototype.setKeepAlive = () => 0;
// Wine gives a hidden console no title, and Node aborts when it reads an empty one.
process.title = 'node';
