class Net:
    def forward(self, x):
        wide = self.expand(x)
        return self.project(wide)


def run(net, x):
    return net.forward(x) + 1
