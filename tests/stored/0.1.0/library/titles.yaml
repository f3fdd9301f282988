format: 1
labels: model-labelled
cases:
  - { name: plain, input: { title: Tides }, label: T }
  - { name: accented, input: { title: Été }, label: É }
  - { name: no letter, input: { title: "1984" }, label: null }
