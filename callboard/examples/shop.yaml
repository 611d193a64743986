# A shop assistant that works offline: its tools are sandboxed Python over sample orders.
callboard: 1

# Its documents are in the folder of this name. It searches by keywords, so that the examples download no second model.
knowledge:
  - {name: shop-help, keywords_only: true}

tools:
  - name: get_order
    description: Look up where an order is and what it holds. Use it whenever the customer asks about an order.
    kind: code
    effect: read
    label: {en: "Querying order {{ args.order_id }}…", zh: "正在查询订单 {{ args.order_id }}…"}
    parameters:
      type: object
      properties:
        order_id: {type: string, description: "The order's number, such as A1001"}
      required: [order_id]
    # What the model sees. The Chinese is a whole sentence, as the customer may be shown it in place of the model's words.
    result: >-
      {% if (user.language | default(''))[:2] == 'zh' -%}
      订单 {{ result.order.order_id }}（{{ result.zh.item }}，{{ result.order.total }} 元）{{ result.zh.status }}。
      {%- else -%}
      {{ result.order }}
      {%- endif %}
    config:
      code: |
        ORDERS = {
            "A1001": {"item": "Desk lamp", "total": 49, "status": "shipped", "arrives": "in 2 days"},
            "A1002": {"item": "Electric kettle", "total": 35.5, "status": "delivered"},
            "A1003": {"item": "Wool blanket", "total": 120, "status": "being packed"},
            "A1004": {"item": "Tea set", "total": 60, "status": "cancelled"},
        }
        CHINESE = {
            "A1001": {"item": "台灯", "status": "已发货，2 天后送达"},
            "A1002": {"item": "电水壶", "status": "已送达"},
            "A1003": {"item": "羊毛毯", "status": "正在打包"},
            "A1004": {"item": "茶具", "status": "已取消"},
        }

        def main(order_id):
            order_id = order_id.strip().upper()
            if order_id not in ORDERS:
                raise LookupError(f"there is no order {order_id}")
            return {"order": {"order_id": order_id, **ORDERS[order_id]}, "zh": CHINESE[order_id]}

  - name: calculate_discount
    description: Work out a price after a percentage discount.
    kind: code
    effect: read
    label:
      en: "Querying {{ args.price }} at {{ args.percent_off }}% off…"
      zh: "正在计算 {{ args.price }} 元优惠 {{ args.percent_off }}% 的价格…"
    parameters:
      type: object
      properties:
        price: {type: number, minimum: 0, description: The price before the discount}
        percent_off: {type: number, minimum: 0, maximum: 100, description: "The discount: 20 means 20% off"}
      required: [price, percent_off]
    result: >-
      {% if (user.language | default(''))[:2] == 'zh' -%}
      {{ args.price }} 元优惠 {{ args.percent_off }}% 后是 {{ result.final_price }} 元。
      {%- else -%}
      {{ args.price }} at {{ args.percent_off }}% off is {{ result.final_price }}.
      {%- endif %}
    config:
      code: |
        def main(price, percent_off):
            return {"final_price": round(price * (100 - percent_off) / 100, 2)}

  # A write is the default effect, so the customer is asked before it runs.
  - name: refund_order
    description: Refund an order in full. Use it only when the customer asks for a refund.
    kind: code
    title: {en: Refund order, zh: 订单退款}
    label: {en: "Refunding order {{ args.order_id }}…", zh: "正在为订单 {{ args.order_id }} 退款…"}
    parameters:
      type: object
      properties:
        order_id: {type: string, description: "The order's number, such as A1002", x-title: {en: Order, zh: 订单号}}
      required: [order_id]
    # The order must be one that came up in the conversation, so the model cannot copy the example above.
    taken_from: {order_id: any}
    # The server looks the order up itself, for the rule and for the card that the customer approves.
    facts:
      found:
        tool: get_order
        arguments: {order_id: "{{ args.order_id }}"}
        show: {order.total: {en: Amount, zh: 金额}}
    rules:
      - check: facts.found.order.status != 'cancelled'
        message: {en: "That order was cancelled, and nothing was charged.", zh: 该订单已取消，没有扣款。}
    # Each order is refunded once, whoever asks. To try one again, lift its mark on this tool's page in the builder.
    once_per: [order_id]
    result: >-
      {% if (user.language | default(''))[:2] == 'zh' -%}
      订单 {{ result.order_id }} 已退款 {{ result.amount }} 元。
      {%- else -%}
      {{ result }}
      {%- endif %}
    config:
      code: |
        TOTALS = {"A1001": 49, "A1002": 35.5, "A1003": 120}

        def main(order_id):
            # A sample: no money moves. A real shop would call its payment API with an http tool.
            order_id = order_id.strip().upper()
            if order_id not in TOTALS:
                raise LookupError(f"there is no order {order_id}")
            return {"order_id": order_id, "status": "refunded", "amount": TOTALS[order_id]}

  - name: search_shop_help
    description: Search the help centre. Use it for any question about delivery, returns, warranty or payment.
    kind: knowledge
    label: {en: Searching the help centre…, zh: 正在搜索帮助中心…}
    config: {base: shop-help, limit: 2}

  - name: report_damage
    description: Open a ticket about a damaged item, with the customer's photos of it.
    kind: code
    title: {en: Report a damaged item, zh: 报告商品损坏}
    label: {en: Opening a ticket…, zh: 正在创建工单…}
    parameters:
      type: object
      properties:
        photos: {type: array, items: {type: string, format: file}, minItems: 1, x-title: {en: Photo, zh: 照片}}
        note: {type: string, x-title: {en: Note, zh: 说明}}
      required: [photos]
    config:
      code: |
        from zlib import crc32

        def main(photos, note=""):
            # A sample: no ticket is kept. A real shop would send the photos to its help desk with an http tool,
            # by naming the argument under that tool's `files`.
            return {"ticket": f"T{crc32(photos[0].encode()) % 90000 + 10000}"}

workflows:
  - slug: shop
    name: {en: Shop assistant, zh: 商店助手}
    public: true
    mask: [card, chinese_id, phone, email]
    files: {allowed: true, types: [image/*]}
    greeting:
      en: >-
        I can find an order, work out a discount or make a refund, once for each order. The sample orders are A1001 to A1004.
        You can also ask about delivery, returns and warranty, or attach a photo of a damaged item.
      zh: 我可以查订单、算折扣或办理退款，每个订单只能退一次。示例订单是 A1001 到 A1004。您也可以询问配送、退货和保修，或上传商品损坏的照片。
    suggestions:
      - {en: "Where is order A1001, and what is 100 at 20% off?", zh: 查一下订单 A1001，再算一下 100 元打八折是多少。}
      - {en: Please refund order A1002., zh: 请给订单 A1002 退款。}
      - {en: "How long is the warranty on a kettle?", zh: 电水壶保修多久？}
      - {en: I want to talk to a human., zh: 我要找人工客服。}
    nodes:
      - {id: start, kind: start, title: {en: Start, zh: 开始}, position: {x: 0, y: 0}}
      # A small model takes 八折 (pay 80%) for 8% off, and "Sorry, A1003" for a new question. So code spells them out.
      - id: spell_out
        kind: code
        title: {en: Spell it out, zh: 补全请求}
        position: {x: 0, y: 130}
        config:
          arguments: {message: "{{ message }}", last: "{{ vars.request | default('') }}"}
          code: |
            import re

            ORDER = r"[Aa][0-9]{4}"
            ONLY_A_CORRECTION = rf"(?i)((sorry|no|oops|actually|i meant?|it'?s|不对|不好意思|抱歉|错了|应该|[改换]成|是)\W*)+(order |订单 ?)?{ORDER}(instead|\W)*"
            GIVING_UP = r"(?i)never ?mind|forget it|changed my mind|keep it|算了|不退了|不用了"

            def main(message, last):
                if re.search(GIVING_UP, message) and not re.search("[0-9]", message):
                    return ""
                if re.fullmatch(ONLY_A_CORRECTION, message) and len(re.findall(ORDER, last)) == 1:
                    return re.sub(ORDER, re.findall(ORDER, message)[0], last)
                for words in re.findall(r"打?(?:[一二三四五六七八九]{1,2}|[1-9]\.?[0-9]?) ?折", message):
                    digits = [str("一二三四五六七八九".find(each) + 1 or each) for each in words.strip("打 折") if each != "."]
                    message = message.replace(words, f" at {100 - int(''.join(digits).ljust(2, '0'))}% off ", 1)
                return message
      - id: remember
        kind: set
        title: {en: Keep the request, zh: 记住请求}
        position: {x: 0, y: 284}
        config: {values: {request: "{{ spell_out.result[:500] }}"}}
      - id: route
        kind: branch
        title: {en: "What is it about?", zh: 是什么事？}
        position: {x: 264, y: 150}
        config:
          cases:
            - {port: photo, all: [{left: "{{ files }}", op: not_empty}]}
            - port: human
              any:
                - {left: "{{ message }}", op: contains, right: human}
                - {left: "{{ message }}", op: contains, right: a person}
                - {left: "{{ message }}", op: contains, right: 人工}
            - {port: given_up, all: [{left: "{{ spell_out.result }}", op: empty}]}
            # A small model is not sure to pick the search from among other tools, so these words pick it.
            - port: help
              all:
                - {left: "{{ spell_out.result }}", op: not_contains, right: A100}
                - {left: "{{ spell_out.result }}", op: not_contains, right: "%"}
                - left: >-
                    {{ ['deliver', 'shipping', 'return', 'warrant', 'damage', 'broken', 'pay', 'policy',
                        '配送', '运费', '退货', '保修', '坏', '付款', '支付', '到账'] | select('in', message | lower) | list }}
                  op: not_empty
            - {port: chinese, all: [{left: "{{ user.language | default('') }}", op: starts_with, right: zh}]}
      # The conversation now shows in the builder's Inbox, where you can answer it yourself.
      - id: hand_over
        kind: handoff
        title: {en: Hand over, zh: 转人工}
        position: {x: 528, y: 116}
        config: {reason: "{{ message[:200] }}", timeout: 180}
      - id: nobody_came
        kind: reply
        title: {en: Nobody is free, zh: 无人接待}
        position: {x: 792, y: 180}
        config:
          text:
            en: Sorry, nobody is free. You can reach our team at **help@shop.example**, Monday to Friday.
            zh: 抱歉，客服都在忙。周一至周五，您可以发邮件到 **help@shop.example** 联系我们。
      - id: given_up
        kind: reply
        title: {en: Give up, zh: 放弃}
        position: {x: 528, y: 256}
        config:
          text:
            en: All right, I will do nothing more. A refund that you have approved still stands.
            zh: 好的，不再办理。已经确认的退款不受影响。
      - id: language
        kind: branch
        title: {en: "Which language?", zh: 哪种语言？}
        position: {x: 528, y: 346}
        config:
          cases:
            - {port: chinese, all: [{left: "{{ user.language | default('') }}", op: starts_with, right: zh}]}
      - id: help
        kind: llm
        title: {en: Answer from help, zh: 按帮助回答}
        position: {x: 792, y: 430}
        config:
          model: examples
          system: You are a shop's assistant.
          temperature: 0
          passages_from: search_shop_help
          add_citations: true
      # The small local model garbles Chinese passages, so here the best one is quoted, without its heading.
      - id: look_up
        kind: tool
        title: {en: Search the help, zh: 搜索帮助}
        position: {x: 792, y: 310}
        config: {tool: search_shop_help, arguments: {query: "{{ message[:1000] }}"}}
      - id: quote
        kind: reply
        title: {en: Quote it, zh: 引用原文}
        position: {x: 1056, y: 310}
        config:
          text: >-
            {% for passage in look_up.result.passages[:1] -%}
            {{ passage.text.splitlines() | last }}[{{ passage.number }}]
            {%- else %}帮助中心里没有找到相关内容。{% endfor %}
      - id: ticket
        kind: tool
        title: {en: Report damage, zh: 报告损坏}
        position: {x: 528, y: 0}
        config:
          tool: report_damage
          arguments: {photos: "{{ files | map(attribute='id') | list }}", note: "{{ message[:500] }}"}
          confirm: true
      - id: reported
        kind: reply
        title: {en: Give the ticket, zh: 告知工单号}
        position: {x: 792, y: 0}
        config:
          text:
            en: Your photo is on ticket **{{ ticket.result.ticket }}**. Our team replies within one working day.
            zh: 您的照片已附在工单 **{{ ticket.result.ticket }}** 上，客服会在一个工作日内回复。
      - id: not_reported
        kind: reply
        title: {en: No ticket, zh: 未创建工单}
        position: {x: 792, y: 90}
        config:
          text: {en: No ticket was opened., zh: 没有创建工单。}
      - id: assistant
        kind: llm
        title: {en: Assistant, zh: 助手}
        position: {x: 264, y: 500}
        config:
          model: examples
          system: You are a shop's assistant. Use the tools to handle every request in the customer's message, then tell the customer every result.
          prompt: "{{ spell_out.result }}"
          tools: [get_order, calculate_discount, refund_order]
      # The small local model often answers Chinese in English, or leaves out one of two results. So here its words are
      # held back. The reply uses them only if they hold no lower-case Latin letter and follow at most one call, which
      # worked. With a larger model, the node above can serve everyone.
      - id: chinese
        kind: llm
        title: {en: Chinese assistant, zh: 中文助手}
        position: {x: 528, y: 500}
        config:
          model: examples
          system: 你是商店的客服助手。请调用工具处理顾客消息中的每个请求，然后用中文简短回答。
          prompt: "{{ spell_out.result }}"
          tools: [get_order, calculate_discount, refund_order]
          speak: false
          keep_calls: true
      - id: checked
        kind: reply
        title: {en: Check the answer, zh: 检查回答}
        position: {x: 792, y: 590}
        config:
          text: >-
            {% if chinese.text and chinese.text == chinese.text | upper and chinese.calls | map(attribute='ok') | list in ([], [true]) -%}
            {{ chinese.text }}
            {%- else %}{% for call in chinese.calls -%}
            {{ call.result if call.ok else '这次没有退款。' if call.tool == 'refund_order' else '没有查到，请核对后再试。' }}
            {%- else %}我可以查订单、算折扣或办理退款，请告诉我订单号或价格。{% endfor %}{% endif %}
    edges:
      - {from: start, to: spell_out}
      - {from: spell_out, to: remember}
      - {from: remember, to: route}
      - {from: route, port: photo, to: ticket}
      - {from: ticket, to: reported}
      - {from: ticket, port: error, to: not_reported}
      - {from: route, port: help, to: language}
      - {from: language, port: chinese, to: look_up}
      - {from: language, port: else, to: help}
      - {from: look_up, to: quote}
      - {from: route, port: human, to: hand_over}
      - {from: hand_over, port: timeout, to: nobody_came}
      - {from: hand_over, port: error, to: nobody_came}
      - {from: route, port: given_up, to: given_up}
      - {from: route, port: chinese, to: chinese}
      - {from: route, port: else, to: assistant}
      - {from: chinese, to: checked}
