"""What a question is about, once the words that any question has are taken away."""

import re

AUXILIARY = r"(?:do|does|did|can|could|will|would|should|may|is|are|was|were|have|has|am)"

ABOUT_BUYING = re.compile(
    r"\bhow (?:much|many)\b|\b(?:in|out of) stock\b|\bdo (?:you|u) (?:still )?(?:have|sell|carry|stock)\b"
    r"|\b(?:prices?|priced|pricing|costs?|stock|availab\w+|left|sold out|(?:for|on) sale|buy|looking for"
    r"|show me|come in|got any|sku)\b"
    r"|多少?钱|几[块元]钱?|到手价|(?:什么|啥)?价[格钱位]?|售价|报价|[怎咋]么?卖|卖多少|^有没有|有没有(?:货|\W*$)|[有没缺现]货|库存|还有[吗么没]|有哪[些几]|有啥"
    r"|有?卖|想?买|[来要]一[个台件]|货号|推荐|有(?=.{1,20}[吗么]\W*$)"
)
_COLOURS = "red|orange|yellow|green|blue|purple|pink|brown|black|white|gr[ae]y|silver|gold|beige|navy|khaki"
COLOUR = re.compile(rf"\b(?:{_COLOURS})\b|[红橙黄绿青蓝紫粉棕黑白灰银金](?=色|的)")

_NO_TOPIC = re.compile(
    rf"\b(?:{AUXILIARY}|how|what|when|where|which|why|who|i|you|u|we|they|it|me|my|your|us|there|here|the|a|an"
    r"|this|that|to|for|of|on|in|at|with|about|and|or|be|been|not|no|now|next|please|help|assist|tell|know|let"
    r"|explain|check|look|into|fix|solve|resolve|get|go|going|doing|done|happen\w*|wrong|right|possible|ok|okay"
    r"|need|want|like|any\w*|some\w*|way|out|up|long|much|many|take|mean|problem|issue|reason|question|ask|work"
    r"|hello|hi|thanks|really|still|just|again|find|see|make|sure|give|advise|options?|steps?|usually|then|so"
    r"|pls|ones?|them|these|those|(?<=['’])[a-z]+)\b"
    r"|请问|[你您]好|在吗|在不在|有人|怎么[办样]?|回事|为什么|什么|情况|原因|意思|时候|如何|处理|解决|操作|可以|是否|能否"
    r"|需要|应该|知道|告诉|问题|多少|多久|多长时间|几天|一下|再问一?下|另外|对了|看看|帮忙|麻烦|谢谢|现在|到底|大概|一般|真的|[这那][个样款]?"
    r"|[我你您们它亲的了吗嘛呢啊呀吧能不行好对是有没要想帮该会还在弄搞咋啥办哪里问]|[^\w.-]|[.-](?!\w)",
    re.IGNORECASE,
)


def topic_of(text: str) -> str:
    return " ".join(_NO_TOPIC.sub(" ", text).split())
