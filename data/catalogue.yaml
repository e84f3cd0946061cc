# Public corpora that `charrnn train NAME` downloads once. `settings` says how each is read.
tinyshakespeare:
  file: tinyshakespeare.txt
  url: https://raw.githubusercontent.com/karpathy/char-rnn/6f9487a6fe5b420b7ca9afb0d7c078e37c1d1b4e/data/tinyshakespeare/input.txt
  sha256: 86c4e6aa9db7c042ec79f339dcb96d42b0075e16b8fc2e86bf0ca57e2dc565ed
  licence: Public domain text, in a repository under the MIT licence
  credit: William Shakespeare, gathered by Andrej Karpathy
names:
  file: names.txt
  url: https://raw.githubusercontent.com/karpathy/makemore/988aa59e4d8fefa526d06f3b453ad116258398d4/names.txt
  sha256: 0a30b5557f192f32ab962680889aac5f6fda0f4cecf40a6d0b5694f58ea8cc4d
  settings: {lines: true}
  licence: MIT
  credit: The US Social Security Administration, gathered by Andrej Karpathy
pride:
  file: pride.txt
  url: https://raw.githubusercontent.com/GITenberg/Pride-and-Prejudice_1342/81db45c9c48c592f0b77f01fc59e677ad0a5634e/1342-0.txt
  sha256: 48e0522844402a86a3ea98f0947ba85ea54838db3c59022299298ed968a5a163
  licence: Public domain, with the Project Gutenberg licence in the file
  credit: Jane Austen, Pride and Prejudice, from Project Gutenberg
idiot:
  file: idiot.txt
  url: https://raw.githubusercontent.com/d0rj/RusLit/4509680428729da225a73a22008133660f92bb7e/prose/Dostoevsky/%D0%98%D0%B4%D0%B8%D0%BE%D1%82.txt
  sha256: 9bd9ff2da25776f3b48bdc9c60610365b9074907d6a0c536f8fe720defef115e
  licence: Public domain
  credit: Fyodor Dostoevsky, The Idiot, in Russian, from the RusLit collection
