"""Generated posts with their topics. Every word list and template here is model-written."""

import random

# For each topic: who acts, what they do, and what people talk about.
_WORDS = {
    "军事": (
        "海军编队 空军飞行员 陆军某旅 边防官兵 航母舰队 特战队员 火箭军部队 新兵连",
        "完成实弹演习 展开远海训练 试射新型导弹 执行战备巡逻 参加联合军演 列装新式坦克",
        "战斗机 驱逐舰 雷达 潜艇 装甲车 阅兵 国防 武器装备 军营 战术",
    ),
    "体育": (
        "主队前锋 女排姑娘 卫冕冠军 游泳名将 篮球队长 新任主教练 马拉松选手 乒乓球小将",
        "加时赛完成绝杀 逆转对手晋级决赛 打破赛会纪录 夺得金牌 因伤缺席联赛 上演帽子戏法",
        "比分 世界杯 季后赛 球迷 点球 奥运会 积分榜 裁判 转会 三分球",
    ),
    "新闻": (
        "前方记者 通讯社 晚间快讯 编辑部 新闻发言人 今日早报 电视台 特派记者",
        "发来最新报道 召开新闻发布会 汇总今日要闻 更正此前消息 直播突发事件 刊发独家专访",
        "头条 快讯 简报 热点 媒体 通报 辟谣 最新消息 现场连线 要闻",
    ),
    "娱乐": (
        "人气歌手 新人演员 知名导演 偶像组合 综艺嘉宾 剧组 影后 脱口秀演员",
        "官宣巡回演唱会 发布新专辑 亮相电影首映礼 走上红毯 新剧正式开播 晒出杀青照",
        "票房 粉丝 电视剧 演技 主题曲 综艺 预告片 明星 舞台 剧情",
    ),
    "社会": (
        "社区民警 热心邻居 独居老人 外卖小哥 小区物业 志愿者 消防员 一名男子",
        "找回走失儿童 识破电话诈骗 调解邻里纠纷 救起落水女孩 归还捡到的钱包 发起爱心捐款",
        "居民 报警 好心人 派出所 养老 寻人启事 公益 见义勇为 街坊 家属",
    ),
    "教育": (
        "高三学生 班主任 大学教授 招生办 小学校长 考研党 毕业生 幼儿园老师",
        "公布录取分数线 备战期末考试 开设新课程 参加论文答辩 举行开学典礼 减少课后作业",
        "高考 志愿填报 奖学金 课堂 教材 校园 家长会 研究生 成绩单 学区",
    ),
    "交通": (
        "地铁三号线 交警支队 公交公司 铁路部门 机场 高速收费站 出租车司机 航空公司",
        "调整首末班车时间 实行临时限行 加开夜间列车 疏导拥堵路段 取消部分航班 开通新线路",
        "早高峰 高铁 堵车 车票 换乘 路况 春运 红绿灯 停车位 乘客",
    ),
    "政治": (
        "人大代表 外交部门 市委书记 议会 政协委员 纪检部门 来访总统 代表团",
        "审议法律草案 举行双边会谈 作政府工作报告 通过改革决议 公布选举结果 部署反腐工作",
        "政策 外交 两会 立法 干部 峰会 执政 大使 民主 主权",
    ),
    "财经": (
        "央行 上市公司 基金经理 券商分析师 商业银行 散户 地产企业 交易所",
        "下调贷款利率 发布季度财报 增持银行股 完成新一轮融资 宣布分红方案 上调盈利预期",
        "股市 涨停 汇率 净利润 通胀 理财 市值 债券 大盘 房价",
    ),
    "科技": (
        "芯片厂商 研究团队 手机厂商 航天工程师 程序员 人工智能实验室 机器人公司 开源社区",
        "发布新一代处理器 训练出新的大模型 推送系统更新 成功发射卫星 突破量子计算难题 展示折叠屏",
        "算法 5G 半导体 操作系统 云计算 电池续航 黑科技 软件 传感器 数据中心",
    ),
}
TOPICS = tuple(_WORDS)
_POPULARITY = (5, 13, 7, 20, 15, 9, 6, 5, 10, 10)

_TEMPLATES = (
    "{when}，{who}{does}，大家都在聊{thing}和{other}。{feeling}",
    "【{who}{does}】{when}的事，{thing}又成了话题，{aside}。{link}",
    "#{thing}# {who}{does}，{aside}，接下来就看{other}了{feeling}",
    "{aside}，听说{who}{when}{does}？{mention} 你怎么看{thing}",
    "{when}一直在关注{thing}，{aside}{feeling}",
    "没想到{who}也在说{other}，{aside}。{link}",
    "{mention} 快看，{who}{does}了！{thing}这下有得聊了{feeling}",
)
_WHEN = ("今天", "昨晚", "刚刚", "这周", "上午", "周末", "最近", "下班前")
_ASIDES = (
    "说实话有点意外 身边的朋友都知道了 先记一笔 等一个后续 越想越有意思 值得好好看看 "
    "和去年完全不一样 评论区已经吵起来了 我是半路才听说的 希望一切顺利"
)
_FEELINGS = ("[赞]", "[捂脸]", "[吃瓜]", "[加油]", "[思考]", "！", "……", "")
# Real posts wander off their topic, so a classifier should not find these trivial.
_STRAY_WORD_SHARE = 0.2


def generate_posts(count: int, seed: int = 0) -> tuple[list[str], list[str]]:
    """Texts and their topics; the same for the same seed."""
    chance = random.Random(seed)
    words = {topic: [part.split() for part in parts] for topic, parts in _WORDS.items()}
    labels = chance.choices(TOPICS, _POPULARITY, k=count)

    def thing(topic: str) -> str:
        strays = chance.random() < _STRAY_WORD_SHARE
        return chance.choice(words[chance.choice(TOPICS) if strays else topic][2])

    def post(topic: str) -> str:
        return chance.choice(_TEMPLATES).format(
            who=chance.choice(words[topic][0]),
            does=chance.choice(words[topic][1]),
            thing=thing(topic),
            other=thing(topic),
            when=chance.choice(_WHEN),
            aside=chance.choice(_ASIDES.split()),
            feeling=chance.choice(_FEELINGS),
            mention=f"@示例用户{chance.randrange(1000)}",
            link=f"http://example.com/{chance.randrange(16**6):06x}",
        )

    return [post(topic) for topic in labels], labels
