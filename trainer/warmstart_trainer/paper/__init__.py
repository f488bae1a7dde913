"""The experiments of the ADL paper, by Wang Jing, Zhao Haiyan, Chen Qingkui and Cao Jian."""
